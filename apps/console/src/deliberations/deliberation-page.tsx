import type { BallotView, DecisionView, DeliberationView } from '@synod/contracts';
import type { ReactNode } from 'react';
import { useRead } from '../api/queries.ts';
import { RunLink } from '../runs/run-link.tsx';
import { counted, words } from '../text/format.ts';
import { LoadedPage } from '../ui/loaded-page.tsx';
import { Markdown } from '../ui/markdown.tsx';
import { Card, Facts, Page } from '../ui/page.tsx';
import { Empty, Notice } from '../ui/states.tsx';
import { Status } from '../ui/status.tsx';
import { Some } from '../ui/text.tsx';
import { Payload } from '../ui/value.tsx';
import { Decision } from './decision.tsx';
import { Proposal } from './proposal.tsx';
import './deliberations.css';

export function DeliberationPage({ id }: { id: string }): ReactNode {
  const record = useRead('getDeliberation', { deliberation_id: id }, { live: true });
  return <LoadedPage from={record}>{(found) => <Deliberation record={found} />}</LoadedPage>;
}

/** Each closed ballot of a node made one of that node's decisions, in order. */
function ballotOf({ ballots, decisions }: DeliberationView, decision: DecisionView): BallotView | undefined {
  const place = decisions.filter(({ node }) => node === decision.node).indexOf(decision);
  return ballots.filter(({ node, status }) => node === decision.node && status === 'closed')[place];
}

/** Without a prompt of its own, a council answers the run's input. */
function Question({ record: { run_id, prompt } }: { record: DeliberationView }): ReactNode {
  const input = useRead('getRun', { run_id }).data?.input ?? {};
  const hasInput = Object.keys(input).length > 0;
  if (!prompt && !hasInput) return null;
  return (
    <Card title="Question">
      {prompt && <Markdown>{prompt}</Markdown>}
      {hasInput && <Payload title="The run's input" of={input} />}
    </Card>
  );
}

function Deliberation({ record }: { record: DeliberationView }): ReactNode {
  const { run_id, proposals, ballots, decisions, members = [] } = record;
  const last = decisions.at(-1);
  return (
    <Page title="Deliberation" trail={[['Runs', '/runs']]} status={last && <Status of={last.outcome} />}>
      <Facts
        strip
        of={{ Run: <RunLink id={run_id} />, Members: members.map(({ agent_id }) => agent_id).join(', ') }}
      />
      <Question record={record} />
      {ballots
        .filter(({ status }) => status === 'open')
        .map(({ node, rule, seats, quorum }) => (
          <Notice key={node} tone="busy" title={`The ballot of ${node} is open.`}>
            {words(rule)} of {counted(seats, 'seat')}, with a quorum of {quorum}. Votes are hidden until it
            closes.
          </Notice>
        ))}
      {decisions.toReversed().map((decision) => (
        <Decision
          key={decision.decision_id}
          decision={decision}
          ballot={ballotOf(record, decision)}
          proposals={proposals}
        />
      ))}
      {proposals.length === 0 && (
        <Empty title="No proposals yet.">
          A seat's proposal counts once the seat has completed its work.
        </Empty>
      )}
      <div className="tiles">
        <Some of={proposals} atFirst={24}>
          {(proposal) => (
            <Proposal
              key={proposal.proposal_id}
              proposal={proposal}
              hasWon={proposal.proposal_id === last?.proposal_id}
            />
          )}
        </Some>
      </div>
    </Page>
  );
}
