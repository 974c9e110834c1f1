import type { BallotView, DecisionView, VoteView } from '@synod/contracts';
import type { ReactNode } from 'react';
import { counted } from '../text/format.ts';
import { visible } from '../text/visible.ts';
import { Markdown } from '../ui/markdown.tsx';
import { Meter } from '../ui/meter.tsx';
import { Card, Section } from '../ui/page.tsx';
import { Status } from '../ui/status.tsx';
import { nameOf, type ProposalView } from './proposal.tsx';

interface Props {
  decision: DecisionView;
  /** None where a judge decided. */
  ballot?: BallotView;
  proposals: ProposalView[];
}

export function Decision({ decision, ballot, proposals }: Props): ReactNode {
  const { rule, judge, proposal_id: winner, rationale, dissent } = decision;
  const names = new Map(proposals.map((proposal) => [proposal.proposal_id, nameOf(proposal)]));
  const named = (id: string): string => names.get(id) ?? id;
  return (
    <Card
      title={`Decision by ${rule ? `${rule} vote` : 'a judge'}`}
      aside={
        <>
          <span className="tag">{decision.node}</span>
          <Status of={decision.outcome} />
        </>
      }
    >
      {ballot ? (
        <>
          <p>{summaryOf(decision, ballot, winner && named(winner))}</p>
          <div className="tiles decision">
            <Tally decision={decision} ballot={ballot} named={named} />
            <Section title="Votes">
              {ballot.votes.map((vote, index) => (
                <Reason
                  key={index}
                  who={vote.voter}
                  did={voteInWords(vote, ballot, named)}
                  text={vote.rationale}
                >
                  {dissent.some(({ voter }) => voter === vote.voter) && <span className="tag">Dissent</span>}
                </Reason>
              ))}
            </Section>
          </div>
        </>
      ) : (
        <Reason
          who={judge ?? 'The judge'}
          did={`chose ${winner ? named(winner) : 'no proposal'}`}
          text={rationale}
        />
      )}
    </Card>
  );
}

function summaryOf(
  { outcome }: DecisionView,
  { rule, votes, seats, quorum }: BallotView,
  winner: string | null,
): string {
  const abstained = votes.filter(({ abstain }) => abstain).length;
  const turnout = [
    `${votes.length - abstained} of ${counted(seats, 'seat')} voted`,
    abstained > 0 && `${abstained} abstained`,
    seats > votes.length && `${seats - votes.length} gave no answer`,
  ];
  const isTied = abstained < votes.length && ['plurality', 'approval', 'ranked'].includes(rule);
  const result = {
    decided: `${winner} won.`,
    undecided: `No proposal won: ${isTied ? 'the vote was tied' : 'none had enough support'}.`,
    no_quorum: `No proposal won: fewer than ${counted(quorum, 'seat')} took part.`,
  };
  return `${result[outcome]} ${turnout.filter(Boolean).join(', ')}.`;
}

function voteInWords(
  { abstain, choices }: VoteView,
  { rule }: BallotView,
  named: (id: string) => string,
): string {
  if (abstain) return 'abstained';
  if (rule === 'ranked')
    return `ranked ${choices.map((id, place) => `${place + 1}. ${named(id)}`).join(', ')}`;
  return rule === 'approval'
    ? `approved ${choices.map(named).join(', ')}`
    : `chose ${named(choices[0] ?? '')}`;
}

/** A ranked vote's own tally counts the proposals that each one beats, which in a tie is none for all. */
function Tally({
  decision: { tally, proposal_id: winner },
  ballot: { rule, votes, seats },
  named,
}: Required<Omit<Props, 'proposals'>> & { named(id: string): string }): ReactNode {
  const firsts = (id: string): number => votes.filter(({ choices }) => choices[0] === id).length;
  const rows = Object.entries(tally)
    .sort(([, a], [, b]) => b - a)
    .map(([id, score]) => ({ id, score, backers: rule === 'ranked' ? firsts(id) : score }));
  return (
    <Section title={rule === 'approval' ? 'Approvals' : 'First choices'}>
      {rows.map(({ id, score, backers }) => (
        <div key={id} className="measure">
          <span className="clip">
            {named(id)}
            {rule === 'ranked' && score > 0 && (
              <span className="muted"> · beats {counted(score, 'other')}</span>
            )}
          </span>
          <strong>{backers}</strong>
          <Meter share={backers / seats} tone={id === winner ? 'good' : 'quiet'} />
        </div>
      ))}
    </Section>
  );
}

function Reason(props: { who: string; did: string; text: string | null; children?: ReactNode }): ReactNode {
  const { who, did, text, children } = props;
  return (
    <div className="quote">
      <strong>{visible(who)}</strong> <span className="muted">{did}</span> {children}
      {text && <Markdown>{text}</Markdown>}
    </div>
  );
}
