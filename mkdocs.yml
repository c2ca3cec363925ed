site_name: dimtarget
strict: true
theme: readthedocs
validation:
  omitted_files: warn
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            docstring_style: numpy
            docstring_options: {warnings: false}
            show_root_heading: true
            show_source: false
nav:
  - index.md
  - Guides: [guides/thermal.md, guides/astronomy.md, guides/microscopy.md, guides/remote-sensing.md]
  - Detecting: [images.md, video.md, axes.md, false-alarms.md]
  - Files and results: [cli.md, alarms.md, files.md, review.md, evaluation.md, batch.md]
  - Training: [verifier.md, filters.md, classes.md, groups.md, model-files.md]
  - Clutter: [fields.md, predictors.md, diagnostics.md, theory.md, experiments.md]
  - Inside: [method.md, benchmarks.md, cpp.md, architecture.md, reference.md]
