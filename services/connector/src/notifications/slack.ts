import { isJsonObject, type JsonObject, type NotificationType } from '@synod/contracts';
import type { Notification } from './sources.ts';

/** Slack refuses a message with a longer text in any one block. */
const BLOCK_CHARACTERS = 3000;
const NAME_CHARACTERS = 500;
const ZERO_WIDTH_SPACE = '\u200b';
const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };

/**
 * A user's text, cut to `most` characters as Slack counts them. Its mentions and links are written in angle
 * brackets, and `verbatim` keeps it from finding bare ones. Those are broken up too, for whatever shows a message
 * without its blocks.
 */
function inert(value: unknown, most: number = NAME_CHARACTERS): string {
  const broken = String(value)
    .slice(0, most + 1)
    .replace(/@(?=(?:here|channel|everyone)\b)|:(?=\/\/)/gi, `$&${ZERO_WIDTH_SPACE}`);
  let text = '';
  for (const character of broken) {
    const piece = ENTITIES[character] ?? character;
    if (text.length + piece.length >= most) return `${text}…`;
    text += piece;
  }
  return text;
}

function runName({ title, harness_key }: JsonObject): string {
  return title ? `${inert(title)} (${inert(harness_key)})` : inert(harness_key);
}

const headlines: Record<NotificationType, (data: JsonObject) => string> = {
  'run.started': (data) => `Run started: ${runName(data)}`,
  'run.completed': (data) => `Run completed: ${runName(data)}`,
  'run.failed': (data) => `Run failed with ${inert(data.error_code)}: ${runName(data)}`,
  'run.cancelled': (data) => `Run cancelled: ${runName(data)}`,
  'approval.requested': (data) => `Approval needed at ${inert(data.node)}: ${runName(data)}`,
  'approval.escalated': (data) => `Approval overdue at ${inert(data.node)}: ${runName(data)}`,
  'approval.decided': (data) =>
    `${data.decision === 'approve' ? 'Approved' : 'Rejected'} by ${inert(data.decided_by)} at ${inert(data.node)}: ${runName(data)}`,
  'team.budget_warning': ({ team, percent, spent_usd, max_cost_usd, period }) =>
    `The team ${inert(team)} has reached ${percent}% of its budget for the ${period}: $${Number(spent_usd).toFixed(2)} of $${Number(max_cost_usd).toFixed(2)}`,
  'trigger.failed': (data) => `The trigger ${inert(data.trigger)} could not start ${inert(data.harness_key)}`,
};

function factsOf({ team, approvers, status, labels }: JsonObject): string[] {
  const names = Array.isArray(approvers) && status === undefined ? approvers.join(', ') : '';
  return [
    team ? `Team: ${team}` : '',
    names && `Approvers: ${names}`,
    status === 'pending' ? 'It needs more approvals.' : '',
    ...Object.entries(isJsonObject(labels) ? labels : {}).map(([name, value]) => `${name}: ${value}`),
  ].filter(Boolean);
}

/** The body for an incoming webhook. Only the link to the console is markup. */
export function slackMessage({ type, data }: Notification): JsonObject {
  const markup = (text: string): JsonObject => ({ type: 'mrkdwn', text, verbatim: true });
  const headline = headlines[type](data);
  const link = data.url ? `<${data.url}|Open in Synod>` : '';
  const detail = inert(data.message ?? data.reason ?? '', BLOCK_CHARACTERS).trim();
  const facts = inert(factsOf(data).join(' · '), BLOCK_CHARACTERS);
  const sections = [headline, detail, link]
    .filter(Boolean)
    .map((text) => ({ type: 'section', text: markup(text) }));
  return {
    text: `${headline} ${link}`.trim(),
    blocks: [...sections, ...(facts ? [{ type: 'context', elements: [markup(facts)] }] : [])],
    unfurl_links: false,
    unfurl_media: false,
  };
}
