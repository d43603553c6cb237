format: jb-book
root: book/index
parts:
  - caption: Audio and features
    chapters:
      - file: notebooks/01_data
      - file: notebooks/02_augmentation
      - file: notebooks/03_features
      - file: notebooks/04_tsne
  - caption: Models
    chapters:
      - file: notebooks/05_emoformer
      - file: notebooks/06_bilstm_cnn
      - file: notebooks/07_ablations
      - file: notebooks/08_leakage
      - file: notebooks/09_pretrained
  - caption: Your audio
    chapters:
      - file: notebooks/10_your_corpus
      - file: notebooks/11_your_recordings
      - file: book/model/card
  - caption: Reference
    chapters:
      - file: book/guide
      - file: book/open_points
      - file: notebooks/12_speed
      - file: book/extending
      - file: book/api
      - file: book/licences
      - file: book/bibliography
