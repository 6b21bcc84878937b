"""The stage: a script played one move at a time, with the reader as the scheduler.

A `Production` is a script and how to present it. A `Position` is where some moves lead, and its `scene` is all that the
page draws. The build and the browser both ask here, so a precomputed scene and a live one cannot differ. The shapes of
the JSON are declared for the page in sandbox/src/stage/scene.ts.
"""
