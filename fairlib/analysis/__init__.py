"""From a Dataset to tidy DataFrames."""
