"""A server's state with everything left out that cannot affect a result, so that the search can merge equal states.

A and B each update a row of their own and commit. Whoever went first has the lower transaction id and the earlier place
on the page, so the two orders leave different servers. Yet `SELECT n FROM t WHERE id = 1` cannot tell them apart:

                 A, then B                B, then A
    content      (1, 11) and (2, 21)      the same
    order        id 1 lies before id 2    id 2 lies before id 1    seen by SELECT * FROM t
    ids          made by 101 and 102      made by 102 and 101      seen by SELECT xmin FROM t

So the content names things by what they mean. A transaction id becomes its *fate*: whose it is while it runs, and
afterwards which open snapshots miss it. A row version is named by its values and its maker, not by its place. What that
leaves out goes into the deeper layers, which count only for the statements that are seen to look there.

    layers.py     the fingerprint, put together
    rows.py       fates, and row versions
    sessions.py   connections, their locks and their waits
    lookups.py    the waiter that has read one row, of whose snapshot little matters
    ssi.py        serializable transactions
    sight.py      how deep each function and command looks; `planning.watching` has the scans
    accounts.py   every field of the state: covered, or exempt and why
"""
