// Moved to the kit. This goes once nothing imports it.
export * from '@saltern/kit';
