import type { AuditEntry } from '@synod/contracts';
import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import { useList } from '../api/queries.ts';
import { words } from '../text/format.ts';
import { visible } from '../text/visible.ts';
import { useAddress } from '../ui/address.ts';
import { TextField } from '../ui/controls.tsx';
import { Form } from '../ui/form.tsx';
import { Card, Facts, Page } from '../ui/page.tsx';
import { Empty } from '../ui/states.tsx';
import { Status } from '../ui/status.tsx';
import { type Column, Table } from '../ui/table.tsx';
import { When } from '../ui/time.tsx';
import './ledger.css';

/** By the argument of `audit.list`, which is also the parameter of the address. */
const FILTERS = { actor: 'text', action: 'text', target: 'text', team: 'text', from: 'date', to: 'date' };
type FilterName = keyof typeof FILTERS;
const NAMES = Object.keys(FILTERS) as FilterName[];

/** The section that shows a thing, by the start of its id. */
const SECTIONS: Record<string, string> = {
  run: 'runs',
  approval: 'approvals',
  harness: 'harnesses',
  task: 'tasks',
  session: 'sessions',
};

function outcomeOf({ outcome }: AuditEntry): ReactNode {
  return outcome === 'ok' ? <Status of="done" /> : <Status of="rejected" label="Refused" />;
}

const columns: Column<AuditEntry>[] = [
  { heading: 'Action', width: '2fr', cell: ({ action }) => action },
  { heading: 'Outcome', width: '100px', cell: outcomeOf },
  { heading: 'Actor', width: '1.5fr', cell: ({ actor }) => actor },
  { heading: 'Target', width: '2.5fr', minor: true, cell: ({ target }) => target },
  { heading: 'Team', width: '1fr', minor: true, cell: ({ team }) => team },
  { heading: 'When', width: '90px', cell: ({ at }) => <When at={at} /> },
];

/** An entry is shown above the list that it is in. */
function hrefOf({ id }: AuditEntry): string {
  const params = new URLSearchParams(location.search);
  params.set('entry', id);
  return `/audit?${params}`;
}

export function AuditPage(): ReactNode {
  const { param } = useAddress();
  const filter = Object.fromEntries(NAMES.map((name) => [name, param(name)]));
  const list = useList('listAudit', { ...filter, newest_first: true }, 'entries');
  const chosen = list.data?.find(({ id }) => id === param('entry'));
  const empty = (
    <Empty title={NAMES.some(param) ? 'No entries match.' : 'No entries yet.'}>
      An entry is a change that someone made, or was refused.
    </Empty>
  );
  return (
    <Page title="Audit">
      <FilterBar key={JSON.stringify(filter)} />
      {chosen && <Entry entry={chosen} />}
      <Table label="Audit entries" list={list} columns={columns} hrefOf={hrefOf} empty={empty} />
    </Page>
  );
}

function FilterBar(): ReactNode {
  const { param, change } = useAddress();
  const [typed, setTyped] = useState<Partial<Record<FilterName, string>>>({});
  const apply = (): void =>
    change(Object.fromEntries(Object.entries(typed).map(([name, text]) => [name, text.trim()])));
  return (
    <Form className="audit-filter" onSubmit={apply}>
      {NAMES.map((name) => (
        <TextField
          key={name}
          label={FILTERS[name] === 'date' ? `${words(name)} (UTC)` : words(name)}
          type={FILTERS[name]}
          value={typed[name] ?? param(name) ?? ''}
          onChange={(text) => setTyped({ ...typed, [name]: text })}
        />
      ))}
      <button type="submit" className="button">
        Filter
      </button>
    </Form>
  );
}

function Entry({
  entry: { at, actor, action, target, team, outcome, details },
}: {
  entry: AuditEntry;
}): ReactNode {
  const address = useAddress();
  const section = SECTIONS[target?.split('_')[0] ?? ''];
  const facts = Object.entries(details).map(([name, value]) => [
    words(name),
    typeof value === 'string' ? value : JSON.stringify(value),
  ]);
  const close = (
    <Link replace href={address.with({ entry: undefined })} className="button">
      Close
    </Link>
  );
  const thing = section && target ? <Link href={`/${section}/${target}`}>{visible(target)}</Link> : target;
  return (
    <div className="audit-entry">
      <Card title={action} aside={close}>
        <Facts strip of={{ At: at, Actor: actor, Target: thing, Team: team, Outcome: outcome }} />
        {facts.length > 0 && <Facts strip of={Object.fromEntries(facts)} />}
      </Card>
    </div>
  );
}
