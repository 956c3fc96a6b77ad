      - id: slurm
        # The runner signals the shell alone: without exec, a cancel would not reach slurm-ci.
        run: exec slurm-ci submit
        env:
          GITHUB_TOKEN: ${{ github.token }}
      - if: always() && steps.slurm.outputs.archive
        uses: actions/upload-artifact@v6
        with:
          name: ${{ steps.slurm.outputs.artifact_name }}
          path: ${{ steps.slurm.outputs.archive }}
          compression-level: 0
          include-hidden-files: true # the state folder is below ~/.local
