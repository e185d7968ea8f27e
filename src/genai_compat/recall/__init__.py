"""Measures recall: how many of the faults that upstream shipped does the suite catch?"""
