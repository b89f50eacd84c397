import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { request as requestHttp } from 'node:http';
import { type RequestOptions, request as requestHttps } from 'node:https';
import { AccessError } from '@saltern/client';
import { messageOf, repr, UserError } from '@saltern/values';
import * as client from 'openid-client';
import { trustIn } from '../authorities.ts';
import { type Claims, claimOf, type Person, personIn } from './claims.ts';
import { isProtected, type OidcOptions } from './options.ts';

const TIMEOUT_SECONDS = 10;
const MAX_ANSWER_BYTES = 2 ** 20;
/** The provider's signing keys are forgotten with it. */
const DISCOVERY_HOLDS_MS = 60_000;

/** All follow from a secret that only the browser holds, so any master can finish a sign-on and none keeps anything. */
function checksOf(secret: string): Record<'state' | 'nonce' | 'verifier', string> {
  const derive = (purpose: string): string => createHmac('sha256', secret).update(purpose).digest('base64url');
  return { state: derive('state'), nonce: derive('nonce'), verifier: derive('verifier') };
}

/** Node's own `fetch` cannot be told which authorities to trust. */
const fetchWith =
  (trust: ReturnType<typeof trustIn>): client.CustomFetch =>
  async (address, { method, headers, body, signal }) => {
    const url = new URL(address);
    if (!isProtected(url)) throw new UserError(`${url.origin} is not an https:// address`);
    const options: RequestOptions = { method, headers, signal, agent: false };
    const sent =
      url.protocol === 'https:'
        ? requestHttps(url, { ...options, secureContext: await trust() } as RequestOptions)
        : requestHttp(url, options);
    const [answer] = await once(sent.on('error', () => {}).end(body?.toString()), 'response');
    let bytes = Buffer.alloc(0);
    for await (const chunk of answer) {
      bytes = Buffer.concat([bytes, chunk]);
      if (bytes.length > MAX_ANSWER_BYTES) throw new UserError(`${url.origin} answers with more than 1 MiB`);
    }
    return new Response(bytes.length > 0 ? bytes : null, { status: answer.statusCode, headers: answer.headers });
  };

/** Basic is the standard's default, and what a provider registers a client with unless it is told otherwise. */
const bySecret =
  (secret: string): client.ClientAuth =>
  (server, own, body, headers) => {
    if (server.token_endpoint_auth_methods_supported?.includes('client_secret_basic') === false)
      return client.ClientSecretPost(secret)(server, own, body, headers);
    // The library would also escape the `-` and `.` of a client's id, which a provider that decodes nothing refuses.
    headers.set('authorization', `Basic ${btoa([own.client_id, secret].map(encodeURIComponent).join(':'))}`);
  };

/** The library's own messages are general, and the particulars are in their causes. */
function reasonOf(error: unknown): string {
  const { cause, error: code, error_description: said } = error as Record<string, unknown>;
  const more = cause instanceof Error ? reasonOf(cause) : cause instanceof Response && `status ${cause.status}`;
  return [messageOf(error), code && repr(`${code} ${said ?? ''}`.trim()), more].filter(Boolean).join(': ');
}

/** The identity provider of `external_auth: oidc`, by the authorization code flow. */
export class Provider {
  private readonly fetch: client.CustomFetch;
  private known?: Promise<client.Configuration>;

  constructor(private readonly options: OidcOptions) {
    this.fetch = fetchWith(trustIn(options.caFile));
  }

  async addressFor(secret: string): Promise<string> {
    const { state, nonce, verifier } = checksOf(secret);
    return client.buildAuthorizationUrl(await this.configuration(), {
      redirect_uri: this.options.redirectUri.href,
      scope: this.options.scopes.join(' '),
      state,
      nonce,
      code_challenge: await client.calculatePKCECodeChallenge(verifier),
      code_challenge_method: 'S256',
    }).href;
  }

  /** `reply` is the query with which the provider sent the browser back. An `AccessError` says why it is refused. */
  async personOf(reply: string, secret: string): Promise<Person> {
    const { state, nonce, verifier } = checksOf(secret);
    const url = Object.assign(new URL(this.options.redirectUri), { search: reply });
    if (url.searchParams.get('state') !== state)
      throw new AccessError('authentication', 'The reply is not to a sign-on that this browser began');
    const configuration = await this.configuration();
    const checks = { expectedState: state, expectedNonce: nonce, pkceCodeVerifier: verifier, idTokenExpected: true };
    const sources: Claims[] = [];
    try {
      const tokens = await client.authorizationCodeGrant(configuration, url, checks);
      const claims = tokens.claims() as client.IDToken;
      sources.push(claims);
      const isWhole = [this.options.usernameClaim, this.options.groupsClaim].every((name) => claimOf(claims, name));
      if (!isWhole && configuration.serverMetadata().userinfo_endpoint)
        sources.push(await client.fetchUserInfo(configuration, tokens.access_token, claims.sub));
    } catch (error) {
      const isRefusal =
        error instanceof client.AuthorizationResponseError ||
        (error instanceof client.ResponseBodyError && error.error === 'invalid_grant');
      throw isRefusal ? new AccessError('authentication', reasonOf(error)) : new UserError(reasonOf(error));
    }
    return personIn(sources, this.options);
  }

  private configuration(): Promise<client.Configuration> {
    this.known ??= this.discover().then(
      (configuration) => {
        setTimeout(() => this.forget(), DISCOVERY_HOLDS_MS).unref();
        return configuration;
      },
      (error) => {
        this.forget();
        throw new UserError(`${this.options.issuer}: ${reasonOf(error)}`);
      },
    );
    return this.known;
  }

  private forget(): void {
    this.known = undefined;
  }

  private discover(): Promise<client.Configuration> {
    const { issuer, clientId, clientSecret } = this.options;
    return client.discovery(issuer, clientId, undefined, clientSecret ? bySecret(clientSecret) : client.None(), {
      [client.customFetch]: this.fetch,
      timeout: TIMEOUT_SECONDS,
      // The first has the ID token's signature checked, and not only the connection that it came over.
      execute: [
        client.enableNonRepudiationChecks,
        ...(issuer.protocol === 'http:' ? [client.allowInsecureRequests] : []),
      ],
    });
  }
}
