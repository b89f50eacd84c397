import type { MasterSettings } from '@saltern/config';
import { UserError } from '@saltern/values';

export interface OidcOptions {
  readonly issuer: URL;
  readonly clientId: string;
  readonly clientSecret?: string;
  readonly redirectUri: URL;
  readonly scopes: readonly string[];
  readonly usernameClaim: string;
  readonly groupsClaim: string;
  readonly caFile?: string;
}

export const isProtected = ({ protocol, hostname }: URL): boolean =>
  protocol === 'https:' || (protocol === 'http:' && ['localhost', '127.0.0.1', '[::1]'].includes(hostname));

function urlOf(settings: MasterSettings, key: 'auth.oidc.issuer' | 'auth.oidc.redirect_uri'): URL {
  const text = settings[key] ?? '';
  if (URL.canParse(text) && isProtected(new URL(text)) && !/[?#]/.test(text)) return new URL(text);
  throw new UserError(`${key} must be an https:// address without a query`);
}

/** Throws a `UserError` for settings that are missing or unsafe. */
export function oidcOptionsOf(settings: MasterSettings): OidcOptions {
  const [issuer, redirectUri] = [urlOf(settings, 'auth.oidc.issuer'), urlOf(settings, 'auth.oidc.redirect_uri')];
  // The library would take it for the document itself, and not compare the issuer.
  if (issuer.pathname.includes('/.well-known/')) throw new UserError('auth.oidc.issuer must end before /.well-known/');
  if (!redirectUri.pathname.endsWith('/login/oidc/callback'))
    throw new UserError("auth.oidc.redirect_uri must be the API's address followed by /login/oidc/callback");
  const clientId = settings['auth.oidc.client_id'];
  if (!clientId) throw new UserError('auth.oidc.client_id is missing');
  return {
    issuer,
    clientId,
    clientSecret: settings['auth.oidc.client_secret'],
    redirectUri,
    scopes: [...new Set(['openid', ...settings['auth.oidc.scopes']])],
    usernameClaim: settings['auth.oidc.username_claim'],
    groupsClaim: settings['auth.oidc.groups_claim'],
    caFile: settings['auth.oidc.ca_file'],
  };
}
