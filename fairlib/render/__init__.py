"""Results for people to read: Sections, words, tables and charts, with small cells hidden."""
