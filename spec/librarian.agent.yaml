# yaml-language-server: $schema=schema.json
# Needs: npm install @modelcontextprotocol/server-filesystem
version: 1

mcp:
  handbook:
    command: npx
    # `--no` runs the installed server, and never downloads one.
    args: [--no, mcp-server-filesystem, handbook]
    # The server can also write and move files. The agent gets only what is listed.
    tools: [list_directory, read_text_file]

agents:
  librarian:
    description: Answers questions from the staff handbook.
    model: gemini/gemini-flash-latest
    instruction: |
      Answer from the handbook. List the folder ".", read the pages that may help, and name the page that you used.
      If no page has the answer, say so.
    tools: [handbook]

tests:
  - name: answers from a page of the handbook
    script:
      librarian:
        - { call: list_directory, args: { path: . } }
        - { call: read_text_file, args: { path: travel.md } }
        - echo: true
    turns:
      - user: How much may a hotel cost?
        expect:
          calls: [{ call: list_directory }, { call: read_text_file }]
          text: { contains: "150" }

  - name: cannot read outside the handbook
    script:
      librarian:
        - { call: read_text_file, args: { path: ../data/sales.csv } }
        - echo: true
    turns:
      - user: Show me ../data/sales.csv.
        expect:
          text: { matches: "denied|outside" }
