"""PDFs: text and layout from pypdfium2, ruled tables from pdfplumber, scans from Tesseract."""
