import { keyOf, type Labels, type RunFilter, type RunStatus } from '@synod/contracts';
import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import { useRead } from '../api/queries.ts';
import { TeamFilter } from '../teams/choice.tsx';
import { visible } from '../text/visible.ts';
import { useAddress } from '../ui/address.ts';
import { Checkbox, TextField } from '../ui/controls.tsx';
import { ActionDialog, Opener } from '../ui/dialog.tsx';
import { Form } from '../ui/form.tsx';
import { Icon } from '../ui/icon.tsx';
import { Filter } from '../ui/tabs.tsx';

const STATUSES: RunStatus[] = [
  'queued',
  'running',
  'waiting_for_agent',
  'waiting_for_user',
  'completed',
  'failed',
  'cancelled',
];

/** Each label is a parameter of the address, such as `label.repo=shop`. */
const LABEL = 'label.';

/** The filters that have no control in the bar, by their parameter. */
const FURTHER = {
  project: { label: 'Project', type: 'text' },
  started_by: { label: 'Started by', type: 'text' },
  after: { label: 'Started after', type: 'datetime-local' },
  before: { label: 'Started before', type: 'datetime-local' },
  parent: { label: 'Parent run', type: 'text' },
};

function labelsInAddress(): Labels {
  const pairs = [...new URLSearchParams(location.search)].filter(([param]) => param.startsWith(LABEL));
  return Object.fromEntries(pairs.map(([param, value]) => [param.slice(LABEL.length), value]));
}

/** A time without a zone is the reader's own. What is no time at all goes to the server, which says so. */
function utcOf(time: string | undefined): string | undefined {
  return time && (new Date(time).toJSON() ?? time);
}

export function useRunFilter(): RunFilter {
  const { param } = useAddress();
  const search = param('search');
  const isPointedAt = param('parent') ?? keyOf(search?.trim() ?? '');
  return {
    status: param('status') as RunStatus | undefined,
    harness_id: param('harness'),
    team: param('team'),
    search,
    labels: labelsInAddress(),
    project: param('project'),
    started_by: param('started_by'),
    created_after: utcOf(param('after')),
    created_before: utcOf(param('before')),
    parent_run_id: param('parent'),
    roots_only: !param('children') && !isPointedAt,
  };
}

/** A run's labels, each leading to all the runs that have it. */
export function LabelLinks({ of }: { of: Labels }): ReactNode {
  return (
    <span className="row wrap snug">
      {Object.entries(of).map(([name, value]) => (
        <Link
          key={name}
          className="tag"
          href={`/runs?${new URLSearchParams({ [LABEL + name]: value, children: 'shown' })}`}
        >
          <span className="clip">{visible(`${name}=${value}`)}</span>
        </Link>
      ))}
    </span>
  );
}

export function RunFilterBar(): ReactNode {
  const { param, change } = useAddress();
  const harnesses = useRead('listHarnesses', { limit: 1000, include_archived: true }).data?.harnesses ?? [];
  const chips = [
    ...Object.entries(labelsInAddress()).map(([name, value]) => ({
      name: LABEL + name,
      text: `${name}=${value}`,
    })),
    ...Object.entries(FURTHER).flatMap(([name, { label }]) =>
      param(name) ? { name, text: `${label}: ${param(name)}` } : [],
    ),
  ];
  return (
    <search className="row wrap run-filter">
      <Search />
      <Filter param="status" options={STATUSES} />
      <Filter param="harness" options={harnesses.map(({ key }) => key).sort()} label={String} />
      <TeamFilter />
      <Opener label="More filters">{(close) => <MoreFilters close={close} />}</Opener>
      <Checkbox
        value={param('children') !== undefined}
        onChange={(isShown) => change({ children: isShown ? 'shown' : undefined })}
      >
        Child runs
      </Checkbox>
      {chips.map(({ name, text }) => (
        <button
          key={name}
          type="button"
          className="tag"
          aria-label={`Remove the filter ${visible(text)}`}
          onClick={() => change({ [name]: undefined })}
        >
          <span className="clip">{visible(text)}</span>
          <Icon name="close" />
        </button>
      ))}
    </search>
  );
}

/** It searches on Enter, since half a word finds nothing. */
function Search(): ReactNode {
  const { param, change } = useAddress();
  const [typed, setTyped] = useState<string>();
  const text = typed ?? param('search') ?? '';
  function search(words: string): void {
    change({ search: words.trim() });
    setTyped(undefined);
  }
  return (
    <Form className="row grow" onSubmit={() => search(text)}>
      <input
        type="search"
        className="grow"
        aria-label="Search runs"
        placeholder="Words of a title, or an id"
        maxLength={256}
        value={text}
        onChange={({ target: { value } }) => (value === '' ? search('') : setTyped(value))}
      />
      <button type="submit" className="button">
        Search
      </button>
    </Form>
  );
}

function MoreFilters({ close }: { close(): void }): ReactNode {
  const { param, change } = useAddress();
  const [label, setLabel] = useState('');
  const [changes, setChanges] = useState<Record<string, string>>({});
  function apply(): void {
    const [name, ...value] = label.split('=');
    change({ ...changes, ...(name && { [LABEL + name.trim()]: value.join('=').trim() }) });
    close();
  }
  return (
    <ActionDialog title="More filters" verb="Apply" onClose={close} onSubmit={apply}>
      <TextField
        label="Label"
        hint="As name=value. It is added to those already chosen."
        pattern="[^=]+=.+"
        value={label}
        onChange={setLabel}
      />
      {Object.entries(FURTHER).map(([name, field]) => (
        <TextField
          key={name}
          label={field.label}
          type={field.type}
          value={changes[name] ?? param(name) ?? ''}
          onChange={(text) => setChanges({ ...changes, [name]: text })}
        />
      ))}
    </ActionDialog>
  );
}
