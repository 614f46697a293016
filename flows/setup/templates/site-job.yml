
  site:
    needs: pawl
    if: "!cancelled()"
    uses: @FOLDER@/site.yml@REF@
    permissions: {contents: read@PAGES_RIGHTS@}
    with:
      pages: @PAGES@@SITE_INPUTS@
    secrets:
      PAWL_DATABASE_URL: ${{ secrets.PAWL_DATABASE_URL }}
