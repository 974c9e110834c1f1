import { mkdir, readdir, writeFile } from 'node:fs/promises';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import type { HarnessProblem } from '@synod/contracts';
import {
  type CaseFile,
  type EdgeDocument,
  formatPath,
  type HarnessDocument,
  type Path,
  readCaseFile,
  readHarness,
  untakenEdges,
  unusedStubs,
} from '@synod/harness';
import { playCase } from '@synod/orchestrator/cases';
import type { Context } from '../client/context.ts';
import { readBytes } from '../client/files.ts';
import { CommandError, exitCodes, messageOf, QuietExit } from '../command-error.ts';
import { type FileReport, fileLines, junitOf, type Located, summaryLines } from './test-report.ts';

const SOURCE_FILE = /\.(ya?ml|json)$/i;

/** A valid harness, with the edges that cases have taken so far. */
interface HarnessFile {
  file: string;
  bytes: Uint8Array;
  document: HarnessDocument;
  taken: Map<string, EdgeDocument>;
  /** A case file is about it. The edges of one that only ran as a child are not listed. */
  isTested: boolean;
}

/** Keeps a case file's cases from being run. */
class Unreadable extends Error {
  constructor(readonly errors: Located[]) {
    super(errors[0]?.message);
  }
}

function within(file: string, problems: HarnessProblem[]): Located[] {
  return problems.map((problem) => ({ file, ...problem }));
}

export async function test(
  context: Context,
  paths: string[],
  { junit, strict }: { junit?: string; strict?: boolean },
): Promise<void> {
  if (junit !== undefined) checkIsNoSource(junit);
  const files = await Promise.all(paths.map((path) => caseFilesAt(context, path)));
  const harnesses = new Map<string, HarnessFile>();
  const reports: FileReport[] = [];
  for (const file of new Set(files.flat())) {
    const report = await testFile(context, file, harnesses);
    if (!context.wantsJson) context.out.print(fileLines(report));
    reports.push(report);
  }

  const untaken_edges = [...harnesses.values()]
    .filter(({ isTested }) => isTested)
    .flatMap(({ file, document, bytes, taken }) =>
      within(file, untakenEdges(document, bytes, taken.values())),
    );
  const hasWarnings = untaken_edges.length > 0 || reports.some(({ unused_stubs }) => unused_stubs.length > 0);
  const passed =
    reports.every(({ errors, cases }) => errors.length === 0 && cases.every((one) => one.passed)) &&
    !(strict && hasWarnings);
  context.answer({ passed, files: reports, untaken_edges }, () => summaryLines(reports, untaken_edges));
  if (junit !== undefined) await save(context, junit, junitOf(reports, untaken_edges, strict));
  if (!passed) throw new QuietExit(exitCodes.failed);
}

/** A folder stands for the YAML and JSON files in it that are no harnesses, so a broken case file is still reported. */
async function caseFilesAt({ invocation }: Context, path: string): Promise<string[]> {
  // What cannot be listed is taken for a file, and reading that says what is wrong.
  const names = path !== '-' && (await readdir(resolve(invocation.workingDir, path)).catch(() => undefined));
  if (!names) return [path];
  const files: string[] = [];
  for (const name of names.filter((one) => SOURCE_FILE.test(one) && !one.startsWith('.')).sort()) {
    const file = join(path, name);
    const read = await readBytes(invocation, file).then(readCaseFile, () => undefined);
    const isHarness = read && 'errors' in read && read.errors[0]?.code === 'document.wrong_kind';
    if (!isHarness) files.push(file);
  }
  if (files.length > 0) return files;
  throw new CommandError(`The folder ${path} has no case file. Its subfolders are not searched.`);
}

/** A file that cannot be read keeps no other from being tested. */
async function testFile(
  context: Context,
  file: string,
  harnesses: Map<string, HarnessFile>,
): Promise<FileReport> {
  try {
    const read = readCaseFile(await bytesOf(context, file, { file, path: '' }));
    if ('errors' in read) throw new Unreadable(within(file, read.errors));
    const [root, ...children] = await harnessesOf(context, file, read, harnesses);
    root.isTested = true;
    const documents = children.map(({ document }) => document);

    const cases: FileReport['cases'] = [];
    const used: Path[][] = [];
    for (const one of read.cases) {
      // A case never waits, so Ctrl-C is heard only between two.
      await setImmediate();
      context.invocation.stop.throwIfAborted();
      const startMs = performance.now();
      const { errors, run, taken, used: stubs } = playCase(one, read, root.document, documents);
      used.push(stubs);
      for (const harness of [root, ...children])
        for (const edge of taken.get(harness.document) ?? []) harness.taken.set(JSON.stringify(edge), edge);
      const duration_ms = Math.round(performance.now() - startMs);
      cases.push({
        name: one.name,
        passed: errors.length === 0,
        errors: within(file, errors),
        run,
        duration_ms,
      });
    }
    // A case that has failed may have ended early, which says nothing about its stubs.
    const passed = read.cases.filter((_, at) => cases[at]?.passed);
    return { file, errors: [], cases, unused_stubs: within(file, unusedStubs(passed, read, used.flat())) };
  } catch (error) {
    if (error instanceof Unreadable) return { file, errors: error.errors, cases: [], unused_stubs: [] };
    throw error;
  }
}

type Place = Pick<Located, 'file' | 'path' | 'line' | 'column'>;

async function bytesOf({ invocation }: Context, file: string, place: Place): Promise<Uint8Array> {
  try {
    return await readBytes(invocation, file);
  } catch (error) {
    if (!(error instanceof CommandError)) throw error;
    const hint = place.path ? "A path starts from the case file's folder." : '';
    throw new Unreadable([{ ...place, code: 'case.file_unreadable', message: error.message, hint }]);
  }
}

/** The harness that a case file is about, and then its children. Each file is read once for all case files. */
async function harnessesOf(
  context: Context,
  caseFile: string,
  { harness, harnesses: children, locate }: CaseFile,
  known: Map<string, HarnessFile>,
): Promise<[HarnessFile, ...HarnessFile[]]> {
  const placeOf = (path: Path): Place => ({ file: caseFile, path: formatPath(path), ...locate(path) });

  async function load(written: string, path: Path): Promise<HarnessFile> {
    const file = isAbsolute(written) ? written : join(dirname(caseFile), written);
    const id = resolve(context.invocation.workingDir, file);
    const loaded = known.get(id);
    if (loaded) return loaded;
    // To readBytes, a bare - is stdin.
    const bytes = await bytesOf(context, file === '-' ? id : file, placeOf(path));
    const { document, errors } = readHarness(bytes);
    if (!document || errors.length > 0) throw new Unreadable(within(file, errors));
    const fresh = { file, bytes, document, taken: new Map(), isTested: false };
    known.set(id, fresh);
    return fresh;
  }

  const root = await load(harness, ['harness']);
  const byKey = new Map<string, HarnessFile>();
  for (const [at, written] of children.entries()) {
    const child = await load(written, ['harnesses', at]);
    const { key } = child.document;
    const rival = byKey.get(key) ?? child;
    if (rival !== child) {
      const message = `${child.file} and ${rival.file} both have the key "${key}".`;
      const place = placeOf(['harnesses', at]);
      throw new Unreadable([
        { ...place, code: 'document.invalid_value', message, hint: 'List one of the two.' },
      ]);
    }
    byKey.set(key, child);
  }
  return [root, ...byKey.values()];
}

/** In `--junit tests/*.yaml`, the report's name was forgotten, and the first case file would be overwritten. */
function checkIsNoSource(report: string): void {
  if (!SOURCE_FILE.test(report)) return;
  throw new CommandError(
    `--junit takes the name of the XML file to write, and was given ${report}.`,
    exitCodes.usage,
  );
}

async function save({ invocation }: Context, file: string, text: string): Promise<void> {
  const path = resolve(invocation.workingDir, file);
  try {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, text);
  } catch (error) {
    throw new CommandError(`Cannot write ${file}. ${messageOf(error)}`);
  }
}
