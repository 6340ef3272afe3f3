# Sourced from the top of the checkout. Makes a Python environment with Jupyter's clients, outside the checkout.
cache="${XDG_CACHE_HOME:-$HOME/.cache}/punnett"
venv="$cache/venv"
if ! cmp -s tests/requirements.txt "$venv/requirements.txt"; then
    python3 -m venv --clear "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check -r tests/requirements.txt
    cp tests/requirements.txt "$venv/"
fi
export PATH="$venv/bin:$PATH" PYTHONDONTWRITEBYTECODE=1
