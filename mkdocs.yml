site_name: scenekit
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            show_source: false
            filters: ["!^_"]
            show_root_heading: false
            show_root_toc_entry: false
            show_if_no_docstring: true
            separate_signature: true
            show_signature_annotations: true
            show_bases: false
            heading_level: 3
markdown_extensions:
  - attr_list
  - mkdocs-click
  - pymdownx.superfences
  - pymdownx.snippets: {check_paths: true}
  - toc: {permalink: true}
validation: {omitted_files: warn, anchors: warn, unrecognized_links: warn}
nav:
  - A first room: index.md
  - How to:
      - how-to/own-plan.md
      - furnishing.md
      - studio.md
      - graphs.md
      - applications.md
      - how-to/blender.md
      - how-to/simulator.md
      - how-to/synthetic-data.md
      - how-to/3d-front.md
      - training.md
      - compare.md
      - scale.md
      - python.md
      - plugins.md
  - Methods: [anchor.md, hgn.md, parts.md, graph3d.md, baselines.md, refinement.md]
  - Figures: [results.md, performance.md, metrics.md]
  - Reference: [commands.md, scene-file.md, reference/cli.md, reference/api.md, architecture.md]
