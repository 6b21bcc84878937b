"""The lesson that teaches each subject of an explanation. The site's build checks these addresses."""

LESSONS = {
    "Lock modes": "row-locks/modes/",
    "Wait policies": "row-locks/wait-policies/",
    "The second check": "row-locks/recheck/",
    "Deadlocks": "row-locks/deadlocks/",
    "A job claim": "row-locks/job-claim/",
    "Foreign keys": "row-locks/foreign-keys/",
    "Partitions": "row-locks/partitions/",
    "Table locks": "row-locks/table-locks/",
    "How long a lock lasts": "row-locks/how-long/",
    "Serialization failures": "isolation-levels/serialization-failure/",
    "The pivot": "ssi/pivot/",
    "Safe snapshots": "ssi/deferrable/",
    "Unique keys": "phantoms/unique/",
    "Advisory locks": "phantoms/advisory-locks/",
    "Gap locks": "phantoms/gap-locks/",
}
