import type { Json } from "../../runtime/core/json.js";

/** A small real job for each package, and its result, which is the same with the clock and without. */
export const JOBS: Readonly<Record<string, readonly [code: string, result: Json]>> = {
  arrow: [
    "import arrow\narrow.get('2024-01-31T12:00Z').shift(months=1).to('Asia/Tokyo').format('MMM D, HH')",
    "Feb 29, 21",
  ],
  attrs: ["import attrs\n@attrs.define\nclass P: x: int = attrs.field(converter=int)\nattrs.asdict(P('3'))", { x: 3 }],
  babel: [
    `import datetime
from babel import dates, numbers
numbers.format_decimal(1234.5, locale='de'), dates.format_date(datetime.date(2024, 3, 1), 'long', 'fr')`,
    ["1.234,5", "1 mars 2024"],
  ],
  beautifulsoup4: [
    "import bs4\nbs4.BeautifulSoup('<p><a class=x>hi</a>', 'html.parser').select_one('p > .x').text",
    "hi",
  ],
  chardet: [
    "import chardet\nchardet.detect(('Это просто текст на русском языке. ' * 9).encode('koi8-r'))['language']",
    "ru",
  ],
  click: [
    "import click\n@click.command()\n@click.option('-n', type=int)\ndef twice(n): return 2 * n\ntwice(['-n', '4'], standalone_mode=False)",
    8,
  ],
  docutils: [
    "from docutils.core import publish_parts\npublish_parts('*hi*', writer='html5')['body']",
    "<p><em>hi</em></p>\n",
  ],
  faker: ["import faker\nfake = faker.Faker('de_DE')\nfake.iban()[:2], '@' in fake.email()", ["DE", true]],
  html5lib: ["import html5lib\nhtml5lib.parse('<p>a<p>b', namespaceHTMLElements=False).findall('.//p')[1].text", "b"],
  httpx: [
    `import httpx
client = httpx.Client(transport=httpx.MockTransport(lambda request: httpx.Response(200, json=request.url.path)))
client.get('http://localhost/a').json()`,
    "/a",
  ],
  humanize: ["import humanize\nhumanize.naturalsize(3e6), humanize.intword(1_200_000)", ["3.0 MB", "1.2 million"]],
  icalendar: [
    `import icalendar
event = icalendar.Event.from_ical('BEGIN:VEVENT\\nDTSTART;TZID=Europe/Paris:20240701T090000\\nEND:VEVENT')
event.start, b'TZID=Europe/Paris' in event.to_ical()`,
    ["2024-07-01T09:00:00+02:00", true],
  ],
  jsonschema: [
    "import jsonschema\n[e.message for e in jsonschema.Draft202012Validator({'items': {'type': 'string'}}).iter_errors([1])]",
    ["1 is not of type 'string'"],
  ],
  markdown: ["import markdown\nmarkdown.markdown('# A', extensions=['toc', 'tables'])", '<h1 id="a">A</h1>'],
  markdownify: ["import markdownify\nmarkdownify.markdownify('<b>a</b>')", "**a**"],
  "more-itertools": ["import more_itertools\n[sum(pair) for pair in more_itertools.chunked(range(5), 2)]", [1, 5, 4]],
  mpmath: ["import mpmath\nmpmath.mp.dps = 25\nstr(mpmath.zeta(2))", "1.644934066848226436472415"],
  networkx: ["import networkx as nx\nnx.shortest_path(nx.cycle_graph(5), 0, 3)", [0, 4, 3]],
  openpyxl: [
    `import openpyxl
book = openpyxl.Workbook(); book.active.append(['é', 2]); book.save('a.xlsx')
next(openpyxl.load_workbook('a.xlsx').active.values)`,
    ["é", 2],
  ],
  petl: [
    `import petl
petl.tocsv([('k', 'n'), ('a', 1), ('a', 2)], 'a.csv')
list(petl.fromcsv('a.csv').convert('n', int).aggregate('k', sum, 'n'))[1]`,
    ["a", 3],
  ],
  phonenumbers: [
    "import phonenumbers as p\np.format_number(p.parse('020 7946 0000', 'GB'), p.PhoneNumberFormat.E164)",
    "+442079460000",
  ],
  pint: ["import pint\npint.UnitRegistry()('2 km').to('m').magnitude", 2000],
  plotly: [
    `import plotly.graph_objects as go, plotly.io as io
figure = go.Figure(go.Bar(y=[1, 2]))
figure.write_html('a.html', include_plotlyjs=False)
'Plotly.newPlot' in open('a.html').read(), io.from_json(figure.to_json()).data[0].y`,
    [true, [1, 2]],
  ],
  pygal: [
    "import pygal\nchart = pygal.Bar(title='Sales')\nchart.add('a', [1, 2])\nb'<title>Sales</title>' in chart.render()",
    true,
  ],
  pygments: [
    "from pygments import formatters, highlight, lexers\nhighlight('1', lexers.get_lexer_by_name('python'), formatters.HtmlFormatter(nowrap=True))",
    '<span class="mi">1</span>\n',
  ],
  pypdf: [
    `import pypdf
writer = pypdf.PdfWriter(); writer.add_blank_page(72, 144); writer.encrypt('key'); writer.write('a.pdf')
pypdf.PdfReader('a.pdf', password='key').pages[0].mediabox.height`,
    144,
  ],
  pytz: [
    "import datetime, pytz\npytz.timezone('Europe/Berlin').localize(datetime.datetime(2024, 7, 1)).tzname()",
    "CEST",
  ],
  requests: [
    "import requests\nrequests.Request('GET', 'http://localhost', params={'q': 'é'}).prepare().url",
    "http://localhost/?q=%C3%A9",
  ],
  rich: [
    `import rich.console, rich.table
table = rich.table.Table('n', box=None); table.add_row('1')
console = rich.console.Console(record=True); console.print(table)
console.export_text().split()`,
    ["n", "1"],
  ],
  "ruamel-yaml": ["from ruamel.yaml import YAML\nYAML(typ='safe').load('a: [1, b]')", { a: [1, "b"] }],
  sqlalchemy: [
    `import sqlalchemy as sql
from sqlalchemy import orm
class Model(orm.DeclarativeBase): pass
class Row(Model):
    __tablename__ = 'rows'
    n: orm.Mapped[int] = orm.mapped_column(primary_key=True)
engine = sql.create_engine('sqlite:///a.db'); Model.metadata.create_all(engine)
session = orm.Session(engine); session.add_all([Row(n=2), Row(n=3)]); session.commit()
session.scalar(sql.func.sum(Row.n))`,
    5,
  ],
  sqlglot: [
    "import sqlglot\nsqlglot.transpile('select top 1 a from t', read='tsql', write='postgres')",
    ["SELECT a FROM t LIMIT 1"],
  ],
  sqlparse: [
    "import sqlparse\nsqlparse.format('select a from t', keyword_case='upper', reindent=True)",
    "SELECT a\nFROM t",
  ],
  sympy: [
    "import sympy\nx = sympy.Symbol('x')\nstr(sympy.integrate(sympy.sin(x), x)), str(sympy.solve(x**2 - 4))",
    ["-cos(x)", "[-2, 2]"],
  ],
  tabulate: ["import tabulate\ntabulate.tabulate([['a', 1.5]], tablefmt='plain')", "a  1.5"],
  tomlkit: ["import tomlkit\npage = tomlkit.parse('a = 1 # kept')\npage['a'] = 2\npage.as_string()", "a = 2 # kept"],
  toolz: ["import toolz\ntoolz.countby(len, ['a', 'bb', 'c'])", { 1: 2, 2: 1 }],
  tqdm: [
    "from tqdm.contrib.concurrent import thread_map\nfrom tqdm.auto import tqdm\nsum(tqdm(range(4))), thread_map(abs, [-1])",
    [6, [1]],
  ],
  unidecode: ["import unidecode\nunidecode.unidecode('Žluť 北京')", "Zlut Bei Jing "],
  xlrd: [
    `import xlrd, xlwt
book = xlwt.Workbook(); book.add_sheet('s').write(0, 0, 'é'); book.save('a.xls')
xlrd.open_workbook('a.xls').sheet_by_name('s').cell_value(0, 0)`,
    "é",
  ],
  xlsxwriter: [
    `import xlsxwriter, zipfile
with xlsxwriter.Workbook('a.xlsx') as book: book.add_worksheet().write_formula('A1', '=1+2')
b'<f>1+2</f>' in zipfile.ZipFile('a.xlsx').read('xl/worksheets/sheet1.xml')`,
    true,
  ],
  xmltodict: ["import xmltodict\nxmltodict.parse('<a n=\"1\">b</a>')", { a: { "@n": "1", "#text": "b" } }],
};
