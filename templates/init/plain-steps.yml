      - id: slurm
        # The runner signals the shell alone: without exec, a cancel would not reach slurm-ci.
        run: exec slurm-ci submit
        env:
          GITHUB_TOKEN: ${{ github.token }}
      - if: always() && steps.slurm.outputs.report
        uses: actions/upload-artifact@v7
        continue-on-error: true # the archive has this page too
        with:
          path: ${{ steps.slurm.outputs.report }}
          archive: false # so that it opens in the browser
          include-hidden-files: true
      - if: always() && steps.slurm.outputs.archive
        uses: actions/upload-artifact@v7
        with:
          name: ${{ steps.slurm.outputs.artifact_name }}
          path: ${{ steps.slurm.outputs.archive }}
          compression-level: 0
          include-hidden-files: true # the state folder is below ~/.local
