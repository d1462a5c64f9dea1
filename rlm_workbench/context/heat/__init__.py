"""Heat: finding in the context again the text that went to a model."""
