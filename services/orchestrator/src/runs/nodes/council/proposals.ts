import type { ClaimView, CritiqueView, ProposalView } from '@synod/contracts';
import type { Contribution, Member } from './state.ts';

/** How a reader is told who said something. */
export type Signer = (author: Member) => Pick<ProposalView, 'author' | 'mine' | 'label'>;

/** The proposals that some contributions add up to, withdrawn ones included, with their parts by id. */
export class Proposals {
  readonly byId = new Map<string, ProposalView>();
  readonly claims = new Map<string, { claim: ClaimView; proposal: ProposalView }>();
  readonly critiques = new Map<string, { critique: CritiqueView; proposal: ProposalView }>();

  constructor(
    said: Contribution[],
    private readonly sign: Signer,
  ) {
    for (const contribution of said) this.add(contribution);
  }

  get standing(): ProposalView[] {
    return [...this.byId.values()].filter(({ withdrawn }) => !withdrawn);
  }

  private add({ event, author }: Contribution): void {
    const signed = this.sign(author);
    switch (event.type) {
      case 'ProposalSubmitted': {
        const { proposal_id, title, summary, body, confidence } = event;
        const fresh = { revision: 1, withdrawn: false, claims: [], critiques: [] };
        this.byId.set(proposal_id, { proposal_id, title, summary, body, confidence, ...signed, ...fresh });
        break;
      }
      case 'ProposalRevised': {
        const { title, summary, body, confidence } = event;
        const proposal = known(this.byId, event.proposal_id);
        Object.assign(proposal, { title, summary, body, confidence, revision: proposal.revision + 1 });
        break;
      }
      case 'ProposalWithdrawn':
        known(this.byId, event.proposal_id).withdrawn = true;
        break;
      case 'ClaimAdded': {
        const { claim_id, statement } = event;
        const proposal = known(this.byId, event.proposal_id);
        const claim: ClaimView = { claim_id, statement, status: 'unverified', evidence: [], ...signed };
        proposal.claims.push(claim);
        this.claims.set(claim_id, { claim, proposal });
        break;
      }
      case 'EvidenceAdded': {
        const { evidence_id, stance, summary, uri, artifact_id } = event;
        const { claim } = known(this.claims, event.claim_id);
        claim.evidence.push({ evidence_id, stance, summary, uri, artifact_id, ...signed });
        const alone = stance === 'supports' ? 'supported' : 'contradicted';
        claim.status = claim.status === 'unverified' || claim.status === alone ? alone : 'disputed';
        break;
      }
      case 'CritiqueSubmitted': {
        const { critique_id, claim_id, severity, body } = event;
        const proposal = known(this.byId, event.proposal_id);
        const critique = { critique_id, claim_id, severity, body, resolved: false, responses: [], ...signed };
        proposal.critiques.push(critique);
        this.critiques.set(critique_id, { critique, proposal });
        break;
      }
      case 'CritiqueAnswered': {
        const { critique } = known(this.critiques, event.critique_id);
        critique.responses.push({ body: event.body, ...signed });
        critique.resolved ||= event.resolve;
        break;
      }
      default:
        event satisfies never;
    }
  }
}

/** A seat can only speak of what was said before it, so whatever a contribution names is there. */
function known<Part>(parts: Map<string, Part>, id: string): Part {
  const part = parts.get(id);
  if (!part) throw new Error(`A contribution names ${id}, which no earlier one made.`);
  return part;
}
