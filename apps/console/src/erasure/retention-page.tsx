import type { RetentionField, RetentionPeriods } from '@synod/contracts';
import { type ReactNode, useState } from 'react';
import { useAction } from '../api/actions.ts';
import { useRead } from '../api/queries.ts';
import { UnknownTeams } from '../teams/choice.tsx';
import { TextField } from '../ui/controls.tsx';
import { ActionDialog, Confirm, Opener } from '../ui/dialog.tsx';
import { Card, Facts, Page } from '../ui/page.tsx';
import { Loaded, Notice } from '../ui/states.tsx';

const PERIODS: { field: RetentionField; label: string; hint: string }[] = [
  { field: 'runs_days', label: 'Runs', hint: 'Days from the end of a run. Its child runs go with it.' },
  { field: 'tasks_days', label: 'Tasks', hint: 'Days from the end of a task.' },
  { field: 'sessions_days', label: 'Sessions', hint: 'Days from the last turn of a closed session.' },
  { field: 'audit_days', label: 'Audit entries', hint: 'Days, for all teams.' },
];

/** A team has no period for audit entries. */
type Periods = Partial<RetentionPeriods>;

export function RetentionPage(): ReactNode {
  const retention = useRead('getRetention', {});
  return (
    <Page title="Retention">
      <Loaded from={retention}>
        {({ teams, ...own }) => {
          const { audit_days: _audit, ...inherited } = own;
          return (
            <div className="stack">
              <p className="muted">Ended work is erased once it is this old. Spend totals stay.</p>
              <Card title="Organisation" aside={<Change label="Change" periods={own} />}>
                <Kept periods={own} />
              </Card>
              {teams.map(({ team, ...periods }) => (
                <Card
                  key={team}
                  title={`Team ${team}`}
                  aside={
                    <>
                      <Inherit team={team} />
                      <Change label="Change" team={team} periods={periods} />
                    </>
                  }
                >
                  <Kept periods={periods} />
                </Card>
              ))}
              <div className="row">
                <Change label="Set a team apart" team="" periods={inherited} />
              </div>
            </div>
          );
        }}
      </Loaded>
    </Page>
  );
}

function Kept({ periods }: { periods: Periods }): ReactNode {
  const facts = PERIODS.filter(({ field }) => field in periods).map(({ field, label }) => {
    const days = periods[field];
    return [label, days ? `${days} ${days === 1 ? 'day' : 'days'}` : 'For ever'];
  });
  return <Facts strip of={Object.fromEntries(facts)} />;
}

interface ChangeProps {
  /** Left out for the organisation, and empty for a team that is yet to be named. */
  team?: string;
  periods: Periods;
}

function Change({ label, ...props }: ChangeProps & { label: string }): ReactNode {
  return (
    <Opener label={label} needs="setRetention">
      {(close) => <ChangeDialog {...props} close={close} />}
    </Opener>
  );
}

function ChangeDialog({ team: given, periods, close }: ChangeProps & { close(): void }): ReactNode {
  const [team, setTeam] = useState(given);
  const [days, setDays] = useState(periods);
  const set = useAction('setRetention', 'set the retention', close);
  return (
    <ActionDialog
      danger
      title="How long is work kept?"
      verb="Set retention"
      action={set}
      onClose={close}
      onSubmit={() => set.send({ ...days, team: team?.trim() })}
    >
      {given === '' && (
        <TextField
          label="Team"
          name="team"
          hint="Its key. These periods replace the organisation's for it."
          required
          value={team ?? ''}
          onChange={setTeam}
        />
      )}
      {team && <UnknownTeams named={[team]} />}
      {PERIODS.filter(({ field }) => field in periods).map(({ field, label, hint }) => (
        <TextField
          key={field}
          label={label}
          name={field}
          hint={hint}
          optional
          type="number"
          min={1}
          placeholder="For ever"
          value={String(days[field] ?? '')}
          onChange={(text) => setDays({ ...days, [field]: text === '' ? null : Number(text) })}
        />
      ))}
      <Notice tone="waiting" title="Whatever is older is erased at once, and cannot be brought back." />
    </ActionDialog>
  );
}

function Inherit({ team }: { team: string }): ReactNode {
  const set = useAction('setRetention', 'set the retention');
  return (
    <Confirm
      label="Follow the organisation"
      title={`Give ${team} the organisation's periods?`}
      verb="Set retention"
      action={set}
      onConfirm={() => set.send({ team, inherit: true })}
    >
      <p>Whatever of the team's is older than those is erased at once, and cannot be brought back.</p>
    </Confirm>
  );
}
