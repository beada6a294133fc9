"""Arguments in, one API call, a report out."""
