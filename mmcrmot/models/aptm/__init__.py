"""APTM, the person-retrieval model that CRTracker scores with."""
