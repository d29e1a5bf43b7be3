version: v2
lint:
  use: [STANDARD]
  # One flat file is easier to copy into a plugin's own project.
  except: [PACKAGE_DIRECTORY_MATCH]
breaking:
  use: [FILE]
