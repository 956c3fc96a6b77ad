// The logs of page-run.js. The address's fragment says which one is open, and where:
// #FILE, #FILE:LINE or #FILE:FIRST-LAST, then perhaps ?find=TEXT or ?test=NAME.
// FILE is the log's path in the archive.

const WINDOW_ROWS = 400;

const logPath = (log) => log.file.split('/').map(encodeURIComponent).join('/');

function logAddress(log, lines, query) {
  const asked = query ? `?${new URLSearchParams(query)}` : '';
  return `#${logPath(log)}${lines ? `:${lines}` : ''}${asked}`;
}

/** The lines that the page has of it, and their numbers. */
function rowsOf(log) {
  if (log.rows) return log.rows;
  log.rows = { texts: [], numbers: [] };
  for (const { line, text } of log.pieces) {
    text
      .slice(0, -1)
      .split('\n')
      .forEach((one, i) => {
        log.rows.texts.push(one);
        log.rows.numbers.push(line + i);
      });
  }
  return log.rows;
}

/** The row of that line, or of the next that the page has, or the last. */
function rowAt(log, line) {
  const { numbers } = rowsOf(log);
  const row = numbers.findIndex((one) => one >= line);
  return row < 0 ? numbers.length - 1 : row;
}

const patternOf = (text) => new RegExp(`(${text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')})`, 'i');

function rowsWith(log, text) {
  const pattern = patternOf(text);
  const found = [];
  if (text && log.pieces.some((piece) => pattern.test(piece.text)))
    rowsOf(log).texts.forEach((one, row) => pattern.test(one) && found.push(row));
  return found;
}

const attemptName = (log) =>
  known(log.attempt) && log.job.attempts.length > 1 && `attempt ${log.attempt + 1}`;
const partName = (log) => log.step ?? (known(log.attempt) ? 'Slurm’s own log' : 'prepare');
const logName = (log) => joined(attemptName(log), partName(log));
const isLatest = (log) => !known(log.attempt) || log.attempt >= log.job.attempts.length - 1;
const stepLog = (job, step) => job.logs.findLast((log) => log.step === step && isLatest(log));
const redLog = (job) => job.logs.findLast((log) => log.red && isLatest(log));
/** The one that best tells how the job ended. */
const mainLog = (job) => redLog(job) ?? job.logs.findLast((log) => log.step) ?? job.logs.at(-1);
const logLink = (log, ...content) => link(log && logAddress(log), content);

/** Rows `from` up to `to`, with a note where lines are left out. */
function drawRows(log, from, to, find) {
  const { texts, numbers } = rowsOf(log);
  const pattern = find && patternOf(find);
  const marked = (text) => text.split(pattern).map((part, i) => (i % 2 ? el('mark', part) : part));
  return texts.slice(from, to).map((text, i) => {
    const line = numbers[from + i];
    const missing = i > 0 || from > 0 ? line - numbers[from + i - 1] - 1 : line - 1;
    return [
      missing > 0 &&
        el(
          'p.gap',
          `${count(missing, 'line')} left out. The whole log is ${log.file} in the archive.`,
        ),
      el(
        `div.row${line === log.cause_line ? '.cause' : ''}`,
        { 'data-line': line },
        el('a', { href: logAddress(log, line), tabindex: -1 }, line),
        el('span', pattern ? marked(text) : text),
      ),
    ];
  });
}

const logBox = (log, spec, ...rest) => {
  const box = el(`div.log${spec}`, ...rest);
  box.style.setProperty('--digits', String(log.lines).length);
  return box;
};

/** The lines around the cause, or else the last ones. */
function excerpt(log) {
  const { texts } = rowsOf(log);
  const at = known(log.cause_line) ? rowAt(log, log.cause_line) : null;
  const [from, to] = known(at) ? [at - 3, at + 8] : [texts.length - 10, texts.length];
  return logBox(log, '.excerpt', drawRows(log, Math.max(from, 0), to));
}

/** The scrolling part of the viewer. It draws a window of rows, which grows at either end. */
function logPane(log) {
  const { texts, numbers } = rowsOf(log);
  const rows = el('div');
  let [from, to, find] = [0, 0, ''];
  const earlier = el('button', { click: growUp }, 'Show earlier lines');
  const later = el('button', { click: growDown }, 'Show later lines');
  const node = logBox(
    log,
    '.pane',
    { tabindex: 0, role: 'region', 'aria-label': 'The log', scroll },
    earlier,
    rows,
    later,
    !texts.length && el('p.gap', 'This log is empty.'),
  );
  function draw(start, end) {
    [earlier.hidden, later.hidden] = [from === 0, to === texts.length];
    return present(drawRows(log, start, end, find));
  }
  function growUp() {
    const [end, below] = [from, node.scrollHeight - node.scrollTop];
    from = Math.max(from - WINDOW_ROWS, 0);
    rows.prepend(...draw(from, end));
    node.scrollTop = node.scrollHeight - below;
  }
  function growDown() {
    const start = to;
    to = Math.min(to + WINDOW_ROWS, texts.length);
    rows.append(...draw(start, to));
  }
  function scroll() {
    if (from > 0 && node.scrollTop < 200) growUp();
    if (to < texts.length && node.scrollHeight - node.scrollTop < node.clientHeight + 200)
      growDown();
  }
  /** Marks the lines `first` to `last`, and brings the first into view. */
  function show(first, last, text) {
    const row = rowAt(log, first);
    const afresh = row < from || row >= to || text !== find;
    if (afresh) {
      [from, to] = [Math.max(row - WINDOW_ROWS / 2, 0), Math.min(row + WINDOW_ROWS, texts.length)];
      find = text;
      rows.replaceChildren(...draw(from, to));
    }
    for (const one of rows.querySelectorAll('.row'))
      one.classList.toggle('chosen', one.dataset.line >= first && one.dataset.line <= last);
    const target = rows.querySelector(`[data-line="${numbers[row]}"]`);
    const top = target?.offsetTop - node.scrollTop;
    if (target && (afresh || top < 0 || top > node.clientHeight - 40))
      node.scrollTop = target.offsetTop - node.clientHeight / 3;
    target?.querySelector('mark')?.scrollIntoView({ block: 'nearest' });
  }
  return Object.assign(node, { show });
}

/** What to search a log for to find a test, whose name its runner may print in another form. */
function findTest(log, name) {
  const forms = [name, name.replace(/^[^[]*[.:/]/, '')];
  const find = forms.find((form) => rowsWith(log, form).length) ?? name;
  const { texts, numbers } = rowsOf(log);
  const named = rowsWith(log, find);
  const exact = named.filter((row) => !/^\w/.test(texts[row].split(patternOf(find))[2]));
  const row = exact.find((one) => /fail|error/i.test(texts[one])) ?? exact[0] ?? named[0];
  return { find, line: numbers[row] };
}

function sizeText(bytes) {
  const power = Math.min(Math.floor(Math.log2(bytes || 1) / 10), 3);
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${['B', 'KiB', 'MiB', 'GiB'][power]}`;
}

function viewerHead(log, dialog) {
  const kept = rowsOf(log).texts.length;
  const others = log.job.logs.map((one) =>
    el('option', { value: logAddress(one), ...(one === log && { selected: '' }) }, logName(one)),
  );
  const change = ({ target }) => location.replace(target.value);
  return [
    el(
      'div.bar',
      el('h2', sign(lookOf(log.job)), log.job.name),
      el('select', { 'aria-label': 'Which log', change }, others),
      el('button', { click: () => dialog.close() }, 'Close'),
    ),
    el(
      'p.aside',
      joined(`${log.file} in the archive`, count(log.lines, 'line'), sizeText(log.bytes)),
      kept < log.lines && el('b', ` · this page has ${whole(kept)} of the lines`),
    ),
  ];
}

/** All that the dialog holds for one log. Its controls only ever change the address. */
function logViewer(log, dialog) {
  const { numbers } = rowsOf(log);
  const pane = logPane(log);
  let [at, searched, found] = [1, '', []];
  function go(lines) {
    const before = location.hash;
    location.replace(logAddress(log, lines, search.value && { find: search.value }));
    // The reader may have scrolled away from that line.
    if (location.hash === before) dispatchEvent(new Event('hashchange'));
  }
  function look(text) {
    if (text !== searched) [searched, found] = [text, rowsWith(log, text).map((i) => numbers[i])];
    return found;
  }
  const next = (from) => go(look(search.value).find((one) => one >= from) ?? found[0] ?? at);
  const previous = () => go(found.findLast((one) => one < at) ?? found.at(-1) ?? at);
  const search = el('input', {
    type: 'search',
    placeholder: 'Find in this log',
    'aria-label': 'Find in this log',
    input: () => next(at),
    keydown: ({ key, shiftKey }) => key === 'Enter' && (shiftKey ? previous() : next(at + 1)),
  });
  const tallied = el('small', { role: 'status' });
  const line = el('input.line', {
    inputmode: 'numeric',
    placeholder: 'Line',
    'aria-label': 'Go to line',
    change: () => /^\d+(-\d+)?$/.test(line.value) && go(line.value),
  });
  pane.addEventListener('click', (event) => {
    if (!event.target.matches('a') || event.ctrlKey || event.metaKey) return;
    const clicked = Number(event.target.parentNode.dataset.line);
    event.preventDefault();
    go(event.shiftKey ? `${Math.min(at, clicked)}-${Math.max(at, clicked)}` : clicked);
  });
  dialog.onkeydown = (event) => {
    const finds = event.ctrlKey || event.metaKey ? 'f' : event.target !== search && '/';
    if (event.key === finds) search.select();
    else if (event.target === pane && event.key === 'Home') go(1);
    else if (event.target === pane && event.key === 'End') go(log.lines);
    else return;
    event.preventDefault();
  };
  const button = (text, click, label = text) =>
    el('button', { click, 'aria-label': label, title: label }, text);
  const tools = el(
    'div.tools',
    el(
      'div.find',
      search,
      tallied,
      button('↑', previous, 'Previous match'),
      button('↓', () => next(at + 1), 'Next match'),
    ),
    known(log.cause_line) && button('Cause', () => go(log.cause_line)),
    button('Start', () => go(1)),
    button('End', () => go(log.lines)),
    line,
  );
  function show(first, last, find) {
    at = first ?? look(find)[0] ?? log.cause_line ?? (log.red ? log.lines : 1);
    const place = look(find).indexOf(at) + 1;
    if (document.activeElement !== search) search.value = find;
    tallied.textContent =
      find && `${place ? `${whole(place)} of ` : ''}${count(found.length, 'line')}`;
    pane.show(at, last ?? (first || place ? at : 0), find);
  }
  const choosing = document.activeElement.matches('dialog select');
  dialog.replaceChildren(el('div.head', viewerHead(log, dialog), tools), pane);
  if (!dialog.open) dialog.showModal();
  (choosing ? dialog.querySelector('select') : pane).focus();
  return { log, show };
}

/** Opens, moves and closes the viewer as the address says. */
function followLogAddress() {
  const byPath = new Map(logs.map((log) => [logPath(log), log]));
  const dialog = el('dialog', { 'aria-label': 'Log' });
  let viewer;
  function follow() {
    const [, path, first, last, query] =
      /^#([^:?]+)(?::(\d+)(?:-(\d+))?)?(?:\?(.*))?$/.exec(location.hash) ?? [];
    const log = byPath.get(path);
    if (!log) return dialog.close();
    const asked = new URLSearchParams(query);
    const { find, line } = asked.get('test')
      ? findTest(log, asked.get('test'))
      : { find: asked.get('find') ?? '', line: first && Number(first) };
    if (!dialog.open || viewer.log !== log) viewer = logViewer(log, dialog);
    viewer.show(line, last && Number(last), find);
  }
  // An empty fragment would scroll the page to its top.
  dialog.onclose = () => !dialog.open && location.hash && location.replace('#run');
  document.body.append(dialog);
  addEventListener('hashchange', follow);
  follow();
}

function logsSection() {
  const order = logs.filter((log) => log.bytes > 0).sort((a, b) => b.red - a.red);
  const draw = ({ log, find, found }) =>
    el(
      'div.hit',
      el(
        'div.bar',
        el(
          'span.name',
          link(logAddress(log, null, find && { find }), joined(nameOf(log.job), logName(log))),
          log.red && tag('bad', 'went wrong'),
        ),
        el('small', find ? `${count(found.length, 'line')} found` : count(log.lines, 'line')),
      ),
      find && logBox(log, '.excerpt', drawRows(log, found[0], found[0] + 1, find)[0][1]),
    );
  const matching = (find) =>
    order
      .map((log) => ({ log, find, found: rowsWith(log, find) }))
      .filter(({ found }) => !find || found.length);
  const list = pager(matching(''), 6, draw);
  const input = ({ target }) => list.show(matching(target.value));
  const label = 'Find in all logs';
  return (
    order.length > 0 &&
    section(
      'Logs',
      el('input', { type: 'search', placeholder: label, 'aria-label': label, input }),
      list,
      order.some((log) => log.bytes > log.share) &&
        el('p.aside', 'Long logs are here only in part. The archive has all of them.'),
    )
  );
}
