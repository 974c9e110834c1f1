import {
  callHttp,
  canonicalJson,
  type HttpAnswer,
  type HttpRequest,
  isTransientStatus,
  jsonBytes,
  type RunEvent,
  SLACK_MENTION,
  truncate,
} from '@synod/contracts';
import { ExpressionError, type NodeOf, type Scope, type Template } from '@synod/harness';
import type { Behaviour } from '../behaviour.ts';
import type { Run, Step, StepCallState } from '../state.ts';
import { callViewOf, callWaits, followCall, requestCall } from '../steps/calls.ts';
import { completeStep, failStep } from '../steps/closing.ts';
import { evaluate, scopeOf } from '../steps/expressions.ts';

type Node = NodeOf<'http'>;
/** The call of the step that this one retries, if the other system may have acted on it. */
type Unanswered = StepCallState['requested'];

const QUOTED_BODY_BYTES = 4096;
/** Stands for an empty value while a path is checked. Percent-encoding never gives it. */
const NOTHING = '\0';

export function http(node: Node): Behaviour<Unanswered> {
  return {
    advance: (run, step) => (step.call ? followCall(run, step) : begin(run, step, node)),
    afterCall: (_run, step, answer) => conclude(step, node, answer as HttpAnswer),
    keptOnRetry: ({ call, error }) => (isTurnedDown(error?.details?.status) ? undefined : call?.requested),
    waitingOn: callWaits,
    view: callViewOf,
  };
}

/** A server may answer a repeated key with its first answer, so after a plain "no" a retry needs a new key. */
function isTurnedDown(status: unknown): boolean {
  return typeof status === 'number' && !isTransientStatus(status);
}

function begin(run: Run, step: Step<Unanswered>, node: Node): RunEvent[] {
  const request = requestOf(run, step, node);
  const isRepeat = step.own && canonicalJson(step.own.request) === canonicalJson(request);
  return requestCall(step, callHttp, {
    connection: node.connection,
    request,
    summary: `${request.method} ${request.target || '/'}`,
    timeout_sec: node.timeout_sec,
    idempotency_key: isRepeat ? step.own?.idempotency_key : undefined,
  });
}

function requestOf(run: Run, step: Step, { method, path, query, headers, body }: Node): HttpRequest {
  const scope = scopeOf(run, step);
  const start = path ? pathOf(path, scope) : '';
  const pairs = query.map(
    ({ name, value }) => `${percentEncoded(name)}=${percentEncoded(value.render(scope))}`,
  );
  return {
    method,
    target: pairs.length === 0 ? start : `${start}${start.includes('?') ? '&' : '?'}${pairs.join('&')}`,
    headers: Object.fromEntries(headers.map(({ name, value }) => [name, headerOf(name, value, scope)])),
    ...(body && { body: evaluate(run, step, body), mentions: [...(body.source.match(SLACK_MENTION) ?? [])] }),
  };
}

function percentEncoded(text: string): string {
  return encodeURIComponent(text.replace(/\p{Cs}/gu, '\ufffd'));
}

/** No encoding keeps `.`, `..` or nothing at all from naming another resource, so such a segment is refused. */
function pathOf(template: Template, scope: Scope): string {
  const marked = template.render(scope, (inserted, value) => {
    if (value === null) throw new ExpressionError(`The path ${template.source} was given null to insert.`);
    return percentEncoded(inserted) || NOTHING;
  });
  const segments = (marked.split('?', 1)[0] ?? '').split('/').filter((segment) => segment !== '');
  const stray = segments
    .map((segment) => segment.replaceAll(NOTHING, ''))
    .find((text) => /^\.{0,2}$/.test(text));
  if (stray !== undefined) {
    const what = stray === '' ? 'an empty segment' : `the segment "${stray}"`;
    throw new ExpressionError(`The path ${template.source} gave ${what}, which would name something else.`);
  }
  const path = marked.replaceAll(NOTHING, '').replaceAll('#', '%23');
  return /^($|[/?])/.test(path) ? path : `/${path}`;
}

function headerOf(name: string, template: Template, scope: Scope): string {
  const value = template.render(scope).trim();
  if (/^[\t -~]*$/.test(value)) return value;
  throw new ExpressionError(`The header ${name} would hold a line break, or a character that is not ASCII.`);
}

function conclude(step: Step, node: Node, answer: HttpAnswer): RunEvent[] {
  const { status, body } = answer;
  if (status < 300 || !node.check) return completeStep(step, 'done', answer);
  const attempts = (step.call?.attempts ?? 0) + 1;
  const remark =
    status < 400 ? ', a redirect that is not followed' : attempts > 1 ? ` at attempt ${attempts}` : '';
  return failStep(step, {
    code: 'http.failed',
    message: `${step.call?.requested.summary} through the connection "${node.connection}" got the status ${status}${remark}.`,
    details: {
      status,
      attempts,
      body: jsonBytes(body) > QUOTED_BODY_BYTES ? truncate(body, QUOTED_BODY_BYTES) : body,
    },
  });
}
