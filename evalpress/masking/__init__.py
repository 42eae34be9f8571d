"""Masking of secrets in everything that leaves a results root."""

from evalpress.masking.masker import Masker

__all__ = ["Masker"]
