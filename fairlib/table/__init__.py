"""Columns, the Cuts that sort their values into levels, and Rows that count people by Cuts, in memory or an engine."""
