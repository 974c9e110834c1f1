import type { ReactNode } from 'react';
import type { Answer } from '../api/operations.ts';
import { visible } from '../text/visible.ts';
import { ArtifactById } from '../ui/artifact.tsx';
import { Markdown } from '../ui/markdown.tsx';
import { Section } from '../ui/page.tsx';
import { Status, StatusMark } from '../ui/status.tsx';
import { Fold, OutsideLink, Text } from '../ui/text.tsx';

export type ProposalView = Answer<'getDeliberation'>['proposals'][number];

export function nameOf(proposal: ProposalView): string {
  return visible(proposal.title ?? `Proposal by ${proposal.author}`);
}

export function Proposal({ proposal, hasWon }: { proposal: ProposalView; hasWon: boolean }): ReactNode {
  const { author, confidence, revision, withdrawn, summary, body, claims, critiques } = proposal;
  const byline = [
    visible(author),
    confidence !== null && `${Math.round(confidence * 100)}% confident`,
    revision > 1 && `revision ${revision}`,
  ];
  return (
    <article className="card padded stack proposal" data-won={hasWon} aria-label={nameOf(proposal)}>
      <header>
        <div className="row">
          <h2 className="grow lead">{nameOf(proposal)}</h2>
          {hasWon && <Status of="decided" label="Winner" />}
          {withdrawn && <Status of="withdrawn" />}
        </div>
        <span className="muted small">{byline.filter(Boolean).join(' · ')}</span>
      </header>
      <Markdown>{summary}</Markdown>
      {body && (
        <Fold summary="Full text">
          <Markdown>{body}</Markdown>
        </Fold>
      )}
      {claims.length > 0 && (
        <Section title="Claims">
          {claims.map((claim) => (
            <Claim key={claim.claim_id} claim={claim} />
          ))}
        </Section>
      )}
      {critiques.length > 0 && (
        <Section title="Critiques">
          {critiques.map((critique) => (
            <Critique
              key={critique.critique_id}
              critique={critique}
              about={claims.find(({ claim_id }) => claim_id === critique.claim_id)?.statement}
            />
          ))}
        </Section>
      )}
    </article>
  );
}

function Claim({ claim }: { claim: ProposalView['claims'][number] }): ReactNode {
  return (
    <div className="point stack tight">
      <div className="row top">
        <div className="grow">
          <Text>{claim.statement}</Text>
        </div>
        <Status of={claim.status} />
      </div>
      {claim.evidence.map(({ evidence_id, stance, summary, uri, artifact_id, author }) => (
        <div key={evidence_id} className="row top small">
          <StatusMark of={stance} />
          <div className="grow">
            <Text>{summary}</Text>
            <span className="muted">{visible(author)}</span> {uri && <OutsideLink uri={uri} />}
            {artifact_id && <ArtifactById id={artifact_id} />}
          </div>
        </div>
      ))}
    </div>
  );
}

function Critique({
  critique,
  about,
}: {
  critique: ProposalView['critiques'][number];
  about?: string;
}): ReactNode {
  return (
    <div className="point stack tight">
      <div className="row wrap">
        <strong className="grow">{visible(critique.author)}</strong>
        {critique.resolved && <Status of="resolved" />}
        <Status of={critique.severity} />
      </div>
      {about && <span className="muted small clip">On “{visible(about)}”</span>}
      <Markdown>{critique.body}</Markdown>
      {critique.responses.map(({ author, body }, index) => (
        <div key={index} className="quote">
          <span className="muted small">{visible(author)}</span>
          <Markdown>{body}</Markdown>
        </div>
      ))}
    </div>
  );
}
