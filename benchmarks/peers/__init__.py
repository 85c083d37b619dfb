"""The same small jobs in repld, in repld-tool and in ipykernel."""
