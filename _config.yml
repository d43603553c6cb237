title: serlib
author: the serlib authors
copyright: "2027"
only_build_toc_files: true

execute:
  execute_notebooks: "off" # papermill has executed them

bibtex_bibfiles:
  - book/references.bib

sphinx:
  config:
    # Jupyter Book's own list, cut down. It must lose Thebe, whose script throws on load.
    extensions:
      - jupyter_book
      - myst_nb
      - sphinx_book_theme
      - sphinx_comments
      - sphinx_copybutton
      - sphinx_external_toc
      - sphinxcontrib.bibtex
      - sphinx.ext.autodoc
      - sphinx.ext.napoleon
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
    html_context:
      default_mode: auto
    autodoc_member_order: bysource
    autodoc_typehints: none
    nitpick_ignore_regex: [["py:.*", "(?!serlib\\.).*"]] # other libraries' types have no page here
    napoleon_use_param: false
    napoleon_use_rtype: false
    bibtex_reference_style: author_year
    myst_heading_anchors: 3
    html_static_path: [book/_static]
    html_css_files: [book.css]
    html_theme_options:
      navbar_persistent: [] # the sidebar already has a search field
      use_download_button: true
      logo:
        text: "serlib: speech emotion recognition, reproduced"
