"""Events merged into facts, which depend only on the set of events and not on their order.

A record keeps the newest time of each kind of event, and drops a time once a newer one makes it
irrelevant whatever arrives later. What a record still holds is therefore what is true now.
"""
