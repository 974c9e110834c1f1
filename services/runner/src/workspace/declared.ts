import { readFile, realpath, stat } from 'node:fs/promises';
import { relative, resolve } from 'node:path';
import { abridged, limits } from '@synod/contracts';
import { z } from 'zod';
import { errorCode, isMissing } from './failure.ts';
import { contains } from './paths.ts';

export const DECLARATION_REQUEST =
  'To send files back, end your answer with one line: ACTIONS_JSON: {"upload_files": ["path/in/the/workspace"]}';

interface DeclaringAnswer {
  summary: string;
  declared: string[];
  /** Why a closing line was not understood. */
  problem?: string;
}

type DeclaredFile = { name: string; content: Buffer } | { name: string; problem: string };

const MARK = 'ACTIONS_JSON:';
const FENCE = '```';
const actions = z.object({ upload_files: z.array(z.string()).default([]) });

/** Takes the closing line off an answer. The same words earlier in it may be a quotation, and count for nothing. */
export function splitDeclaration(answer: string): DeclaringAnswer {
  const lines = answer.trimEnd().split('\n');
  // Models like to set the line as code.
  const fenced = lines.at(-1)?.trim() === FENCE && lines.at(-3)?.trim().startsWith(FENCE);
  const closing = (lines.at(fenced ? -2 : -1) ?? '').trim().replace(/^`(.*)`$/, '$1');
  if (!closing.startsWith(MARK)) return { summary: answer, declared: [] };
  const summary = lines
    .slice(0, fenced ? -3 : -1)
    .join('\n')
    .trimEnd();
  try {
    return {
      summary,
      declared: [...new Set(actions.parse(JSON.parse(closing.slice(MARK.length))).upload_files)],
    };
  } catch {
    return { summary, declared: [], problem: `The ${MARK} line is not {"upload_files": [paths]}.` };
  }
}

/** Reads the declared files one at a time, so that only one is in memory. The `hidden` paths seem to be missing. */
export async function* readDeclared(
  workspace: string,
  declared: string[],
  hidden: string[],
): AsyncGenerator<DeclaredFile> {
  // A project's clone lies within the runner's own data.
  const inside = hidden.filter((path) => !contains(path, workspace));
  const { max } = limits.declared_files;
  for (const path of declared.slice(0, max)) yield await readOne(workspace, path, inside);
  const firstTooMany = declared[max];
  if (firstTooMany !== undefined) {
    yield {
      name: abridged(firstTooMany),
      problem: `It and the rest pass the limit declared_files of ${max}.`,
    };
  }
}

async function readOne(workspace: string, path: string, hidden: string[]): Promise<DeclaredFile> {
  const refuse = (problem: string): DeclaredFile => ({ name: abridged(path), problem });
  try {
    const real = await realpath(resolve(workspace, path));
    if (!contains(workspace, real) || hidden.some((one) => contains(one, real))) return refuse(NOT_INSIDE);
    const stats = await stat(real);
    if (!stats.isFile()) return refuse('It is not a regular file.');
    const { max } = limits.artifact_bytes;
    if (stats.size > max) return refuse(`It passes the limit artifact_bytes of ${max}.`);
    return { name: relative(workspace, real), content: await readFile(real) };
  } catch (error) {
    return refuse(isMissing(error) ? NOT_INSIDE : `It cannot be read (${errorCode(error)}).`);
  }
}

const NOT_INSIDE = 'There is no such file inside the workspace.';
