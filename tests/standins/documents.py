"""Real files of each kind, made on the spot."""

import io
import textwrap

FURNITURE = """
<header class="site-header"><a class="logo" href="/">The Harbour Post</a>
<form class="login-box"><h3>Sign in</h3><input name="user"><input type="password">
<button>Log in</button></form>
<nav class="main-menu"><ul class="menu">{menu}</ul></nav></header>
<div class="cookie-banner"><p>We use cookies to improve your experience. See our privacy policy.</p></div>
<main class="page"><article class="story"><h1 class="headline">{title}</h1>
<div class="story-body">{body}</div></article>
<aside class="sidebar"><h2 class="widget-title">Most read</h2><ul class="related">{teasers}</ul>
</aside></main>
<footer class="site-footer"><p class="legal">© The Harbour Post. All rights reserved.</p></footer>
"""


def page(body, title="Harbour news", head=""):
    return f"<!doctype html><html><head><title>{title}</title>{head}</head><body>{body}</body></html>"


def styled_page(body, title="Harbour news", head=""):
    """An article amid menus, a login box, a cookie notice and teasers."""
    menu = "".join(f'<li class="menu-item"><a href="/section/{n}">Section {n}</a></li>' for n in range(15))
    teasers = "".join(f'<li><a href="/story/{n}">Another story that is number {n}</a></li>' for n in range(8))
    return page(FURNITURE.format(menu=menu, title=title, body=body, teasers=teasers), title, head)


def saved(save):
    file = io.BytesIO()
    save(file)
    return file.getvalue()


def pdf(*pages, **options):
    """A page is a list of paragraphs, or a function that draws on the canvas."""
    from reportlab.pdfgen.canvas import Canvas

    canvas = Canvas(io.BytesIO(), **options)
    for content in pages:
        canvas.setFont("Helvetica", 10)
        if callable(content):
            content(canvas)
        else:
            lines = [line for paragraph in content for line in (*textwrap.wrap(paragraph, 95), "")]
            for row, line in enumerate(lines):
                canvas.drawString(60, 790 - 12 * row, line)
        canvas.showPage()
    return canvas.getpdfdata()


def docx(*paragraphs):
    from docx import Document

    document = Document()
    last = document.add_paragraph()
    for text in paragraphs:
        last.insert_paragraph_before(text)
    return saved(document.save)


def xlsx(rows, formats=None):
    from openpyxl import Workbook

    book = Workbook()
    book.active.title = "Ports"
    for row in rows:
        book.active.append(row)
    for cell, number_format in (formats or {}).items():
        book.active[cell].number_format = number_format
    return saved(book.save)
