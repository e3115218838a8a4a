"""From result tables to sentences and charts, and on to HTML, CSV and PNG."""
