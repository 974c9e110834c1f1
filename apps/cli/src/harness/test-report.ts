import type { HarnessProblem } from '@synod/contracts';
import type { CaseRun } from '@synod/orchestrator/cases';
import xml from 'xmlbuilder';
import { nameOf } from '../client/files.ts';
import { counted } from '../terminal/format.ts';
import { type Line, spansOf, textOf, toned, visible } from '../terminal/text.ts';
import { problemLines } from './problems.ts';

export type Located = HarnessProblem & { file: string };

interface CaseReport {
  name: string;
  passed: boolean;
  errors: Located[];
  run?: CaseRun;
  duration_ms: number;
}

export interface FileReport {
  file: string;
  /** What kept its cases from being run. */
  errors: Located[];
  cases: CaseReport[];
  unused_stubs: Located[];
}

/** A loop that runs out may take thousands of steps, and the last say the most. */
const STEPS_SHOWN = 60;

function errorLines(errors: Located[]): Line[] {
  return errors.flatMap((error) => problemLines(error.file, { errors: [error] }));
}

function pathOf({ path }: CaseRun): string {
  const steps = path.slice(-STEPS_SHOWN).map(({ node, outcome, status }) => {
    const result = outcome ?? { running: 'waiting', cancelled: 'cancelled' }[status] ?? 'done';
    return result === 'done' ? node : `${node} (${result})`;
  });
  const earlier = path.length > STEPS_SHOWN ? [counted(path.length - STEPS_SHOWN, 'step')] : [];
  return [...earlier, ...steps].join(' > ');
}

function failureLines({ errors, run }: CaseReport): Line[] {
  return [...errorLines(errors), ...(run ? [`  The path taken: ${pathOf(run)}`] : [])];
}

export function fileLines({ file, errors, cases, unused_stubs }: FileReport): Line[] {
  return [
    toned('bold', nameOf(file)),
    ...errorLines(errors),
    ...cases.flatMap((one): Line[] =>
      one.passed
        ? [['  ', toned('green', 'pass'), `  ${one.name}`]]
        : [['  ', toned('red', 'FAIL'), `  ${one.name}`], ...failureLines(one)],
    ),
    ...problemLines(file, { warnings: unused_stubs }),
  ];
}

export function summaryLines(reports: FileReport[], untaken: Located[]): Line[] {
  const cases = reports.flatMap((report) => report.cases);
  const failed = cases.filter(({ passed }) => !passed).length;
  const unread = reports.filter(({ errors }) => errors.length > 0).length;
  const unused = reports.flatMap((report) => report.unused_stubs).length;
  const sentences = [
    failed > 0 && toned('red', `${failed} of ${counted(cases.length, 'case')} failed.`),
    failed === 0 && cases.length > 0 && toned('green', `${counted(cases.length, 'case')} passed.`),
    unread > 0 && toned('red', `${counted(unread, 'file')} could not be run.`),
    unused > 0 && toned('yellow', `${counted(unused, 'stub')} went unused.`),
    untaken.length > 0 && toned('yellow', `${counted(untaken.length, 'edge')} went untaken.`),
    untaken.length + unread === 0 && 'Every edge was taken.',
  ].filter((sentence) => sentence !== false);
  return [
    '',
    ...untaken.flatMap((edge) => problemLines(edge.file, { warnings: [{ ...edge, hint: '' }] })),
    sentences.flatMap((sentence, at) => (at > 0 ? [' ', sentence] : [sentence])),
  ];
}

function plain(lines: Line[]): string {
  return lines.map((line) => visible(spansOf(line).map(textOf).join(''))).join('\n');
}

/** A suite for each case file. A file that cannot be run is a case that has failed, and so is a warning if `strict`. */
export function junitOf(reports: FileReport[], untaken: Located[], strict = false): string {
  const failed = (name: string, errors: Located[]): CaseReport[] =>
    errors.length > 0 ? [{ name, passed: false, errors, duration_ms: 0 }] : [];
  const suites = [
    ...reports.map(({ file, errors, cases, unused_stubs }) => ({
      name: nameOf(file),
      cases: [
        ...failed('the file can be run', errors),
        ...cases,
        ...failed('every stub is used', strict ? unused_stubs : []),
      ],
    })),
    { name: 'edges', cases: failed('every edge is taken', strict ? untaken : []) },
  ].filter(({ cases }) => cases.length > 0);
  const counts = (cases: CaseReport[]): { tests: number; failures: number } => ({
    tests: cases.length,
    failures: cases.filter(({ passed }) => !passed).length,
  });

  const root = xml
    .create('testsuites', { encoding: 'UTF-8' }, undefined, { invalidCharReplacement: '\ufffd' })
    .attribute(counts(suites.flatMap(({ cases }) => cases)));
  for (const { name, cases } of suites) {
    const suite = root.element('testsuite', { name, ...counts(cases) });
    for (const one of cases) {
      const entry = suite.element('testcase', {
        classname: name,
        name: one.name,
        time: one.duration_ms / 1000,
      });
      const [first] = one.errors;
      if (first)
        entry.element('failure', { message: first.message, type: first.code }, plain(failureLines(one)));
    }
  }
  return `${root.end({ pretty: true })}\n`;
}
