import { type Json, limits } from '@synod/contracts';
import { type Redactor, Tail } from '../process/index.ts';
import type { ExecutorResult, ExecutorRun } from './executor.ts';
import { jsonIn } from './json-in-text.ts';
import { matcherOf, usableOutput } from './output-schema.ts';

/** In characters, so that even a summary of three-byte characters fits in a payload. */
export const LONGEST_SUMMARY = 200_000;

/** Holds as much of an answer as a structured output may be. */
export function newAnswer(text = ''): Tail {
  const answer = new Tail(limits.payload_bytes.max);
  answer.push(text);
  return answer;
}

type Answered = Pick<ExecutorResult, 'summary' | 'output' | 'risk_flags'>;

function outputIn(answer: Tail, fits: (value: Json) => boolean): Json | undefined {
  // A piece of a cut value could pass for the whole.
  if (answer.isCut) return undefined;
  return jsonIn(answer.text, (value) => usableOutput(value) !== undefined && fits(value));
}

/** A long summary keeps its end, where the conclusion and the closing line are. */
export function presentAnswer(
  answer: Tail,
  structured: Json | undefined,
  { outputSchema, fits }: Pick<ExecutorRun, 'outputSchema' | 'fits'>,
  redactor: Redactor,
): Answered {
  const summary = new Tail(LONGEST_SUMMARY);
  summary.push(redactor.text(answer.text).trim());
  const output =
    outputSchema && usableOutput(structured ?? outputIn(answer, fits ?? matcherOf(outputSchema)));
  return {
    summary: summary.text,
    ...(output !== undefined && { output: redactor.json(output) }),
    risk_flags: answer.isCut || summary.isCut ? ['summary_truncated'] : [],
  };
}
