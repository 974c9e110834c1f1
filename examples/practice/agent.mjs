// Stands in for a coding agent in the guides. It calls no model, and knows only the jobs that they give it.
// Like any command executor, it starts in a checkout, reads its prompt from stdin and answers on stdout.
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';

const prompt = await text(process.stdin);
const section = (name) => new RegExp(`<${name}>\n(.*?)\n</${name}>`, 's').exec(prompt)?.[1];
const data = (name) => JSON.parse(section(name) ?? '{}');

const opinions = {
  claude: {
    proposal: { title: 'Outbox', summary: 'Store each webhook with its cause, and send it from there.' },
    objection: 'A crash between the commit and the publish loses a webhook.',
  },
  codex: {
    proposal: { title: 'Broker', summary: 'Publish each webhook to a broker, and send it from a consumer.' },
    objection: 'Polling the table adds delay.',
  },
};

function takeSeat({ proposals }) {
  const opinion = opinions[process.argv[2]];
  if (!opinion) {
    const { proposal_id } = proposals.find(({ title }) => title === 'Outbox');
    return { proposal_id, rationale: 'A delay can be borne, and a lost webhook cannot.' };
  }
  const rival = proposals.find(({ mine }) => !mine);
  if (!rival) return { proposal: opinion.proposal };
  return { critiques: [{ proposal_id: rival.proposal_id, severity: 'major', body: opinion.objection }] };
}

function upgrade(name, version) {
  const manifest = JSON.parse(readFileSync('package.json', 'utf8'));
  if (!manifest.dependencies?.[name]) return `This repository does not use ${name}.`;
  manifest.dependencies[name] = `^${version}`;
  writeFileSync('package.json', `${JSON.stringify(manifest, null, 2)}\n`);
  return `Upgraded ${name} to ${version}.`;
}

function changeCode(task) {
  if (data('predecessors').watch?.comments.length) {
    appendFileSync('CHANGELOG.md', `- ${task.split('\n')[0]}\n`);
    return 'Added a line to the changelog.';
  }
  const [, name, version] = /^Upgrade to (\S+)@(\d+(?:\.\d+)*)/.exec(task) ?? [];
  if (name) return upgrade(name, version);
  if (!/shipping/.test(task)) throw new Error('The practice agent knows only the tickets of the guides.');
  writeFileSync('cart.js', readFileSync('cart.js', 'utf8').replace('=> items;', '=> items + shipping;'));
  return 'The total now counts shipping.';
}

writeFileSync(process.env.SYNOD_USAGE_FILE, '{"cost_usd": 0}');
console.log(
  section('deliberation')
    ? JSON.stringify(takeSeat(data('deliberation')))
    : changeCode(section('task') ?? ''),
);
