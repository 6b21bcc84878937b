site_name: MVCC and isolation
site_description: A course on row locks, MVCC and isolation in PostgreSQL and MySQL, in which every example runs in the page.
site_url: !ENV [SITE_URL, ""]
copyright: MIT licence. <a href="NOTICES">Notices of bundled software</a>.
strict: true

# Set-ups, tabs, exercises and styles reach the site through the pages and the plugin.
exclude_docs: |
  _*
  *.toml
  /sandbox/*.sql
  /sandbox/*.py
  /stylesheets/

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: ignore  # The plugin checks them, since it knows where a part's headings have moved.

theme:
  name: material
  font: false
  favicon: favicon.svg
  icon:
    logo: material/database-lock
  features:
    - content.code.copy
    - content.tabs.link
    - content.tooltips
    - navigation.footer
    - navigation.sections
    - search.highlight
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: custom
      accent: custom
      toggle: { icon: material/weather-night, name: Switch to dark mode }
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: custom
      accent: custom
      toggle: { icon: material/white-balance-sunny, name: Switch to light mode }

extra:
  generator: false

plugins:
  - search
  - lessons

watch:
  - sandbox

markdown_extensions:
  - admonition
  - attr_list
  - def_list
  - footnotes
  - md_in_html
  - tables
  - toc: { permalink: "#", permalink_title: Link to this section, toc_depth: 3 }
  - pymdownx.details
  - pymdownx.highlight
  - pymdownx.keys
  - pymdownx.snippets: { base_path: [!relative $docs_dir, !relative $config_dir], check_paths: true, dedent_subsections: true }
  - pymdownx.superfences
  - pymdownx.tabbed: { alternate_style: true }

nav:
  - Home: index.md
  - The course:
      - Course map: course.md
      - 1. MVCC: mvcc/index.md
      - 2. Isolation levels: isolation-levels/index.md
      - 3. Snapshot isolation and SSI: ssi/index.md
      - 4. Row locks: row-locks/index.md
      - 5. Phantoms and write skew: phantoms/index.md
      - 6. VACUUM: vacuum/index.md
      - Missed questions: missed.md
  - Sandbox: sandbox/index.md
  - In production:
      - I have this error:
          - Find your error: errors/index.md
          - errors/deadlock-detected.md
          - errors/concurrent-update.md
          - errors/concurrent-delete.md
          - errors/read-write-dependencies.md
          - errors/could-not-obtain-lock.md
          - errors/transaction-is-aborted.md
          - errors/duplicate-key.md
          - errors/mysql-deadlock-found.md
          - errors/mysql-lock-wait-timeout.md
      - Who blocks whom: who-blocks-whom.md
      - Diagnose a deadlock: deadlock-report.md
      - Migrations that stall: migrations.md
      - Application recipes: recipes/index.md
  - Try and revise:
      - What blocks what: what-blocks-what.md
      - Contention lab: contention.md
      - Myths: myths.md
      - One-hour interview path: interview.md
      - Cheat sheet: cheat-sheet.md
      - Glossary: glossary.md
  - How the engine works:
      - Overview: engine/index.md
      - Row locks: engine/row-locks.md
      - Visibility: engine/visibility.md
      - Deadlocks: engine/deadlocks.md
      - SERIALIZABLE: engine/serializable.md
      - Routines: engine/routines.md
      - InnoDB: engine/innodb.md
      - SQL: engine/sql.md
      - The executor: engine/executor.md
      - The scheduler: engine/scheduler.md
      - The search: engine/search.md
  - Reference:
      - Scripts: reference/scripts.md
      - Schemas: reference/schemas.md
      - The sandbox: reference/sandbox.md
      - Command line: reference/command-line.md
      - Python API: reference/python.md
      - Diagnosing a deadlock: reference/diagnose.md
      - SQL: reference/sql.md
      - Functions and triggers: reference/routines.md
      - Partitions and views: reference/relations.md
      - MySQL: reference/mysql.md
      - Architecture: reference/architecture.md
      - Measurements: reference/measurements.md
      - Testing: reference/testing.md
      - Writing lessons: reference/authoring.md
