"""Checks, the verifier and the policy that every draft goes through."""
