export interface PatchLine {
  kind: 'added' | 'removed' | 'same' | 'note';
  text: string;
  before?: number;
  after?: number;
}

export interface PatchFile {
  name: string;
  lines: PatchLine[];
  /** These count the omitted lines too. */
  added: number;
  removed: number;
  omitted: number;
}

/** Nobody reads more of one file, and a patch of millions of lines would fill the browser's memory. */
const KEPT_LINES = 20_000;

export function fileOf(name: string, lines: PatchLine[] = []): PatchFile {
  const file = { name, lines: [], added: 0, removed: 0, omitted: 0 };
  for (const line of lines) addLine(file, line);
  return file;
}

function addLine(file: PatchFile, line: PatchLine): void {
  if (line.kind === 'added' || line.kind === 'removed') file[line.kind] += 1;
  const [, added = 0, removed = 0] = (line.kind === 'note' && LEFT_OUT.exec(line.text)) || [];
  file.added += Number(added);
  file.removed += Number(removed);
  if (file.lines.length < KEPT_LINES) file.lines.push(line);
  else file.omitted += 1;
}

const HUNK = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;
/** How a runner ends a file that it has cut short. */
const LEFT_OUT = /^\\ Left out: (\d+) added, (\d+) removed$/;
const KINDS: Record<string, PatchLine['kind']> = { '+': 'added', '-': 'removed', ' ': 'same', '': 'same' };

export function isPatch(text: string): boolean {
  return /^(diff --git |--- .*\n\+\+\+ .*\n@@ )/.test(text);
}

/** Reads a unified diff. A line that it does not understand is kept as a note: a reviewer must see all of it. */
export function readPatch(patch: string): PatchFile[] {
  const files: PatchFile[] = [];
  let hunk = { before: 0, after: 0, beforeLeft: 0, afterLeft: 0 };
  let section: 'header' | 'body' | 'binary' = 'body';
  const add = (line: PatchLine): void => {
    if (files.length === 0) files.push(fileOf(''));
    addLine(files.at(-1) as PatchFile, line);
  };

  for (const text of patch.replace(/\n$/, '').split('\n')) {
    const kind = hunk.beforeLeft > 0 || hunk.afterLeft > 0 ? KINDS[text.charAt(0)] : undefined;
    const range = HUNK.exec(text)?.map((part) => Number(part ?? 1));
    if (kind) {
      const line: PatchLine = { kind, text: text.slice(1).replace(/\r$/, '') };
      if (kind !== 'added') [line.before, hunk.beforeLeft] = [hunk.before++, hunk.beforeLeft - 1];
      if (kind !== 'removed') [line.after, hunk.afterLeft] = [hunk.after++, hunk.afterLeft - 1];
      add(line);
    } else if (text.startsWith('diff --git ') || (section === 'body' && text.startsWith('--- '))) {
      files.push(fileOf(nameIn(text)));
      hunk = { ...hunk, beforeLeft: 0, afterLeft: 0 };
      section = 'header';
    } else if (range) {
      const [, before = 0, beforeLeft = 0, after = 0, afterLeft = 0] = range;
      hunk = { before, after, beforeLeft, afterLeft };
      section = 'body';
      add({ kind: 'note', text });
    } else if (section === 'header' && /^(index |--- |\+\+\+ )/.test(text)) {
      // Git applies a change to the file that these name, whatever the line above says.
      if (!/^index |^... \/dev\/null/.test(text)) (files.at(-1) as PatchFile).name = nameIn(text);
    } else if (section !== 'binary' || !/^((literal|delta) \d+|[A-Za-z]\S+|)$/.test(text)) {
      if (text === 'GIT binary patch') section = 'binary';
      add({
        kind: 'note',
        text: text.replace(
          /^((?:rename|copy) (?:from|to) )(".*")$/,
          (_, words, name) => words + unquoted(name),
        ),
      });
    }
  }
  return files;
}

function nameIn(header: string): string {
  // A name may hold " b/", so a line that gives one name twice is read as that first.
  const named = header.startsWith('diff ')
    ? (/^diff --git a\/(.*) (?<name>b\/\1)$/.exec(header) ?? /^diff --git .*? (?<name>"?b\/.*)$/.exec(header))
    : /^... (?<name>.*?)(?:\t.*)?$/.exec(header);
  return unquoted(named?.groups?.name ?? header).replace(/^[ab]\//, '');
}

const ESCAPES: Record<string, number> = { a: 7, b: 8, t: 9, n: 10, v: 11, f: 12, r: 13 };

/** Git writes an unusual name as C would, with each byte beyond ASCII in octal. */
function unquoted(name: string): string {
  if (!/^".*"$/.test(name)) return name;
  return name.slice(1, -1).replace(/(?:\\[0-7]{3})+|\\(.)/g, (whole, letter?: string) => {
    if (letter) return String.fromCharCode(ESCAPES[letter] ?? letter.charCodeAt(0));
    const bytes = whole
      .split('\\')
      .slice(1)
      .map((octal) => Number.parseInt(octal, 8));
    return new TextDecoder().decode(Uint8Array.from(bytes));
  });
}
