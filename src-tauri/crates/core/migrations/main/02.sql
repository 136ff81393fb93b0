-- A digest of the command or address that the entry last had. Standing approvals end when it changes.
ALTER TABLE servers ADD COLUMN program TEXT;
