"""Mathematics on arrays and count tables. Nothing here knows about tables or columns."""
