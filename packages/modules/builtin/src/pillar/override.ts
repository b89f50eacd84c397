import type { Context } from '@saltern/kit';
import { clone, type Mapping, UserError } from '@saltern/values';

/** `pillar=` with its values decrypted by the renderer that `pillar_enc` names, with this machine's own keys. */
export async function decryptedOverride(
  override: Mapping | undefined,
  renderer: string | undefined,
  context: Context,
): Promise<Mapping | undefined> {
  if (!override || !renderer) return override;
  const { decryptValue } = await import('@saltern/pillar');
  const environment = await context.renderEnvironment();
  try {
    return (await decryptValue(
      clone(override),
      renderer,
      context.settings.decrypt_pillar_renderers,
      environment,
    )) as Mapping;
  } catch (cause) {
    throw cause instanceof UserError
      ? new UserError(`Failed to decrypt pillar override: ${cause.message}`, { cause })
      : cause;
  }
}
