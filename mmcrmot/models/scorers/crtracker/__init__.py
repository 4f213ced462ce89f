"""CRTracker's scorer (Chen et al., 2025), on APTM (Yang et al., 2023).

| Step | File |
|---|---|
| encode crops and sentences, and match them with the cross encoder | `aptm_scorer.py` |
| make the cross encoder's prompts from a sentence | `prompts.py` |
| fuse crop features with Re-ID embeddings, and text with attribute scores | `fusion.py` |
| the same feature fusion on a dual encoder, in place of APTM | `fused_dual_encoder.py` |
"""
