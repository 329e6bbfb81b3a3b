// Sets the `Layout` of layout.py. Its strings are only ever shown, never evaluated.
#let report = json(bytes(sys.inputs.report))
#let fonts = json(bytes(sys.inputs.fonts))

#let (navy, muted, hairline, tint) = ("#1F3A5F", "#5B6470", "#C9CFD6", "#F1F4F8").map(rgb)
#let (amber, cream, blue) = ("#9A4A00", "#FFF7E6", "#1A5FB4").map(rgb)
#let direction(part) = if part.rtl { rtl } else { ltr }
#let at-start(part, value) = if part.rtl { (right: value) } else { (left: value) }

#set document(title: report.title)
#set text(font: fonts.families, size: 10pt, lang: report.language, dir: direction(report), fill: rgb("#1B1F24"))
#set text(top-edge: 0.8em, bottom-edge: -0.2em)
#set par(leading: 0.48em, spacing: 1em)
#set page(paper: "a4", margin: (x: 2.2cm, y: 2.4cm), footer: context align(center, text(
  8pt, muted, dir: ltr, counter(page).display("1 / 1", both: true),
)))
#set list(marker: ([•], [–]), indent: 0.4em, body-indent: 0.7em, spacing: 0.7em)
#set enum(indent: 0.2em, body-indent: 0.6em, spacing: 0.7em)
#set footnote.entry(separator: line(length: 30%, stroke: 0.5pt + hairline), gap: 0.45em, clearance: 1.4em)
#show footnote.entry: entry => entry.note.body
#show title: set text(19pt, navy)
#show heading: set block(above: 1.5em, below: 0.7em)
#show heading: set text(10.5pt, navy)
#show heading.where(level: 1): set text(13.5pt)
#show heading.where(level: 2): set text(11.5pt)
#show raw: set text(font: ("DejaVu Sans Mono", ..fonts.families), size: 1.08em)
#show regex("[0-9#*]\u{fe0f}?\u{20e3}"): set text(font: "Noto Emoji") // a key, not the digit that it starts with

// The font for Chinese, Japanese and Korean has no bold.
#show selector.or(strong, heading, title): bold => {
  show regex("[\\p{Han}\\p{Hiragana}\\p{Katakana}\\p{Hangul}ー]+"): it => context text(stroke: 0.028em + text.fill, it)
  bold
}

// Lets a word of this many characters break anywhere. The scripts named here break without spaces.
#let breaking(length, body) = {
  let letter = "[^\\s\\p{Han}\\p{Hiragana}\\p{Katakana}\\p{Hangul}\\p{Thai}\\p{Lao}\\p{Khmer}\\p{Myanmar}]"
  show regex(letter + "{" + str(length) + ",}"): word => {
    let letters = word.text.clusters()
    if letters.len() < length { word } else { letters.chunks(3).map(array.join).join(h(0.001pt)) }
  }
  body
}

#let span(run) = {
  let shown = if run.code { raw(run.text) } else { text(run.text) }
  if run.bold { shown = strong(shown) }
  if run.italic { shown = emph(shown) }
  if run.struck { shown = strike(shown) }
  if run.label == "unverified" { shown = text(0.9em, amber, strong(shown)) }
  else if run.label != none { shown = text(0.9em, muted, emph(shown)) }
  if run.url != none { shown = link(run.url, text(blue, shown)) }
  shown
}

#let note(number) = {
  set text(8pt, rgb("#3A414A"), weight: "regular", style: "normal")
  set par(leading: 0.4em, spacing: 0.4em)
  let parts = report.footnotes.at(number - 1)
  set text(dir: direction(parts.first()))
  grid(columns: (2em, 1fr), str(number), for part in parts {
    set text(dir: direction(part), lang: part.language)
    block(width: 100%, par(breaking(40, part.runs.map(span).join())))
  })
}

#set super(typographic: false, size: 0.7em, baseline: -0.38em)
#show super: set text(blue, weight: "regular", style: "normal")
#let mark(run) = {
  let name = label("note-" + str(run.number))
  let numbered = footnote.with(numbering: _ => str(run.number))
  if run.is_first [#numbered(note(run.number))#name] else { numbered(name) }
}

#let words(part, longest: 40) = for run in part.runs {
  if "number" not in run { breaking(longest, span(run)) } else {
    if part.rtl { sym.rlm } // or the mark would join a number before it
    if run.before != "" { super(run.before) }
    if run.before == "," { h(0.001pt) } // a line may break here
    mark(run)
    if run.after != "" { super(run.after) }
  }
}

#let tabular(part) = {
  set text(8.5pt)
  let (header, ..rows) = part.rows
  let cells(row) = row.cells.zip(part.columns).map(((cell, column)) => table.cell(
    breakable: row.is_tall,
    align: if column.is_numeric or part.rtl { right } else { left },
    text(dir: direction(cell), lang: cell.language, [#words(cell, longest: calc.max(4, int(column.width) - 3))]),
  ))
  show table.cell.where(y: 0): set text(navy, weight: "bold")
  block(above: 1.2em, below: 1.2em, table(
    columns: part.columns.map(column => column.width * 1fr),
    inset: 5pt,
    fill: (_, y) => if y == 0 { tint },
    stroke: (_, y) => (bottom: if y == 0 { 0.8pt + navy } else { 0.4pt + hairline }),
    ..if header.is_tall { cells(header) } else { (table.header(..cells(header)),) },
    ..rows.map(cells).flatten(),
  ))
}

#let coverage = block.with(width: 100%, fill: cream, stroke: 0.5pt + rgb("#E3C27A"), inset: 9pt, radius: 2pt)

#let pieces(parts) = for part in parts {
  set text(dir: direction(part)) if "rtl" in part
  set text(lang: part.language) if "language" in part
  let wide = block.with(width: 100%)
  if part.kind == "title" {
    wide(below: 0.9em, title([#words(part, longest: 30)]))
  } else if part.kind == "date" {
    wide(stroke: (bottom: 1pt + navy), inset: (bottom: 9pt), below: 1.6em, text(muted, words(part)))
    if fonts.warning != none { coverage(text(dir: ltr, lang: "en", fonts.warning)) }
  } else if part.kind == "heading" {
    show heading: set block(width: 100%)
    heading(level: part.level, [#words(part)])
  } else if part.kind == "paragraph" {
    wide(par([#words(part)]))
  } else if part.kind in ("small", "caption") {
    wide(above: if part.kind == "small" { 1.2em } else { 0.5em }, par(text(8.5pt, muted, [#words(part)])))
  } else if part.kind == "code" {
    wide(fill: tint, inset: 8pt, radius: 2pt, breaking(60, raw(part.runs.first().text, block: true)))
  } else if part.kind == "picture" {
    wide(sticky: true, layout(page => {
      let picture = image.with(bytes(part.png), alt: part.alt_text)
      let is-tall = measure(picture(width: page.width)).height > 18cm
      align(center, if is-tall { picture(height: 18cm) } else { picture(width: 100%) })
    }))
  } else if part.kind == "list" {
    let items = part.items.map(item => [#pieces(item)])
    set par(spacing: 0.7em)
    set align(if part.rtl { right } else { left }) // an item in another script stays beside its marker
    wide(above: 0.9em, below: 1em, if part.start == none { list(..items) } else { enum(start: part.start, ..items) })
  } else if part.kind == "quote" {
    wide(stroke: at-start(part, 2pt + hairline), inset: (y: 2pt, ..at-start(part, 11pt)), pieces(part.pieces))
  } else if part.kind == "coverage" {
    coverage(above: 1.3em, below: 1.3em, pieces(part.pieces))
  } else if part.kind == "table" {
    tabular(part)
  } else {
    line(length: 100%, stroke: 0.5pt + hairline)
  }
}

#pieces(report.pieces)
