site_name: nolibm
site_dir: build/site
use_directory_urls: false  # so that the site can be read from disk
strict: true
hooks: [tools/site/hooks.py]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false  # its fonts would come from another host
  icon:
    logo: material/sine-wave
  features: [content.code.copy, navigation.footer, navigation.indexes]
  palette:
    primary: blue grey
    accent: deep orange
extra:
  generator: false
extra_css: [site.css]

plugins:
  - search:
      separator: '[\s\-.,()]+'  # so that expit finds scipy.special.expit

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}  # the anchors that GitHub makes

nav:
  - Home: index.md
  - Getting started: [getting-started.md, how-it-works.md]
  - Arrays and whole programs:
      [programs.md, arrays.md, complex.md, products.md, special.md, numpy.md, scipy.md, fuse.md, pytorch.md, training.md,
       integrations.md, tolerances.md, fit.md]
  - Compilers and other languages: [emit.md, libm.md, packages.md, soft-float.md, compilers.md, tinygrad.md]
  - Accuracy and speed: [accuracy.md, correct-rounding.md, checking.md, proofs.md, speed.md, speed-tables.md, benchmark.md]
  - Functions:  # the hooks add each family
      - All functions: functions.md
  - Reference: [interface.md, environment.md, platforms.md, glossary.md, repository/CHANGELOG.md]
  - Contributing: [development.md, repository/benchmarks/README.md]
