"""Results as people read them: each view is built once as a document, then rendered."""
